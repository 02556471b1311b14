# Set three CI/CD variables:
#   CODEX_API_KEY         masked
#   GITLAB_TOKEN          masked: a project access token with the Developer role and the api scope
#   CODEX_REVIEW_PACKAGE  the URL of this project's tarball
# GitLab starts no pipeline for a comment. After `/codex-review dismiss`, retry the job: that calls no model.
codex-review:
  image: node:26
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  # One run at a time, so that each has the records of the one before.
  resource_group: codex-review-$CI_MERGE_REQUEST_IID
  variables:
    GIT_DEPTH: 0
  before_script:
    # Away from the checkout, whose .npmrc the change controls.
    - (cd / && npm install --global @openai/codex@0.182.0 "$CODEX_REVIEW_PACKAGE")
  script:
    # A merge request's pipeline may lack the default branch, from which the config is read.
    - git fetch --quiet origin "+refs/heads/$CI_DEFAULT_BRANCH:refs/remotes/origin/$CI_DEFAULT_BRANCH"
    # Without the earlier records, a second run could pass what the first one failed.
    - codex-review sync
    - |
      code=0
      codex-review review --head "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-HEAD}" --publish \
        --format gitlab --output gl-code-quality-report.json || code=$?
      # The job's own token may fetch and not push. Git has the other one for this command alone.
      if ! GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="http.$CI_SERVER_URL/.extraheader" GIT_TERMINAL_PROMPT=0 \
        GIT_CONFIG_VALUE_0="Authorization: Basic $(printf 'oauth2:%s' "$GITLAB_TOKEN" | base64 | tr -d '\n')" \
        codex-review sync; then
        lost="This run's records are not kept, so the next run pays in full and may miss what this one found. GITLAB_TOKEN must be allowed to push."
        echo "Warning: $lost"
        [ "$code" -gt 1 ] || codex-review show --publish --remark "$lost" > /dev/null || true
      fi
      exit "$code"
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json

# Set two CI/CD variables: CODEX_API_KEY, masked, and CODEX_REVIEW_PACKAGE, the URL of this project's tarball.
codex-review:
  image: node:24
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
  before_script:
    # Away from the checkout, whose .npmrc the change controls.
    - (cd / && npm install --global @openai/codex "$CODEX_REVIEW_PACKAGE")
  script:
    # A merge request's pipeline may lack the default branch, from which the config is read.
    - git fetch --quiet origin "+refs/heads/$CI_DEFAULT_BRANCH:refs/remotes/origin/$CI_DEFAULT_BRANCH"
    # Most containers cannot start Codex's sandbox. The reviewer then sees the diff only, and the report says so.
    - codex-review doctor --offline || export CODEX_REVIEW_DIFF_ONLY=1
    - codex-review review --head HEAD --format gitlab --output gl-code-quality-report.json
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json

# Set these CI/CD variables, and untick "Protect variable", or a merge request's job does not get them:
#   CODEX_API_KEY         masked
#   GITLAB_TOKEN          masked: an access token with the Developer role and the api scope
#   CODEX_REVIEW_PACKAGE  the URL of this project's tarball
# To sign the default branch's reviews, add CODEX_REVIEW_SIGNING_KEY, masked and protected.
# GitLab starts no pipeline for a comment. After a `/codex-review` command, retry the job.

# Without these rules, a merge request's pipeline would have only our job, and "Pipelines must succeed" would ignore your
# tests. If you have `workflow:rules` already, keep yours, and make sure that they allow merge request pipelines.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
      when: never
    - when: always

.codex-review:
  image: node:26
  # Every pipeline has this stage. If these are your only jobs, write `test`, because GitLab needs a job in another stage.
  stage: .post
  needs: []
  inherit:
    default: [tags]
  variables:
    GIT_DEPTH: 0
  before_script:
    # Away from the checkout, whose .npmrc the change controls.
    - (cd / && npm install --global @openai/codex@0.182.0 "$CODEX_REVIEW_PACKAGE")

codex-review:
  extends: .codex-review
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # Reviews what merges left unread. Started by hand, it goes back to the last release,
    # or covers the release that the variable CODEX_REVIEW_TAG names.
    - if: $CI_PIPELINE_SOURCE =~ /^(push|web)$/ && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  # One run at a time, so that each has the records of the one before.
  resource_group: codex-review-$CI_COMMIT_REF_SLUG
  script:
    - codex-review ci --publish --sync --format gitlab --output gl-code-quality-report.json
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json

codex-review-release:
  extends: .codex-review
  rules:
    - if: $CI_COMMIT_TAG =~ /^v\d/
  script:
    - codex-review release "$CI_COMMIT_TAG" --format html --output codex-review-evidence.html
  artifacts:
    when: always
    expire_in: never
    paths: [codex-review-evidence.html]

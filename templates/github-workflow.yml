name: Codex review

on:
  pull_request:
    # `edited` covers a new base branch. Any other edit calls no model.
    types: [opened, synchronize, reopened, edited]
  issue_comment:
    types: [created]
  pull_request_review_comment:
    types: [created]

permissions: {}

jobs:
  review:
    if: github.event_name == 'pull_request'
    # A skipped job counts as passed, so on a comment it must not bear the name that the branch's rule requires.
    name: ${{ github.event_name == 'pull_request' && 'review' || 'no review' }}
    runs-on: ubuntu-latest
    # One run at a time, so that each has the records of the one before.
    concurrency: codex-review-${{ github.event.pull_request.number }}
    permissions:
      contents: write # For the records, under refs/codex-review/log, and to resolve threads.
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      # Replace OWNER with the account that hosts this project, and pin a commit.
      - uses: OWNER/codex-review@main
        with:
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}
          publish: true
          sync: true

  # A comment's own run has no say over the pull request's check. It starts the review again, which reads the comment.
  dismissal:
    if: contains(github.event.comment.body, '/codex-review') && (github.event.issue.pull_request || github.event.pull_request)
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      actions: write
      pull-requests: read
    steps:
      - env:
          TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.issue.number || github.event.pull_request.number }}
          AUTHOR: ${{ github.event.comment.user.login }}
        run: |
          api() { curl -fsSg --retry 3 -H "Authorization: Bearer $TOKEN" "${@:2}" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1"; }
          case "$(api "collaborators/$AUTHOR/permission" | jq -r .permission)" in
            admin | write) ;;
            *) echo "Only someone with write access can dismiss a finding."; exit 0 ;;
          esac
          head=$(api "pulls/$NUMBER" | jq -er .head.sha)
          workflow=$(basename "${GITHUB_WORKFLOW_REF%%@*}")
          run=$(api "actions/workflows/$workflow/runs?event=pull_request&head_sha=$head" | jq -er '.workflow_runs[0].id')
          until [ "$(api "actions/runs/$run" | jq -r .status)" = completed ]; do sleep 15; done
          api "actions/runs/$run/rerun" -X POST

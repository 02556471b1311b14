# Require the commit status `codex-review` in the branch's rules, and not this job.
name: Codex review

on:
  # This runs the workflow of the default branch, so a request cannot edit its own check.
  pull_request_target:
    types: [opened, synchronize, reopened, ready_for_review, edited]
  issue_comment:
    types: [created]
  pull_request_review_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
  merge_group:
  push:
    branches: [main, master]
  workflow_dispatch:
    inputs:
      pr:
        description: The number of a pull request. Leave it empty to review what is unread since the last release.
      tag:
        description: With no number, the release whose check failed. By default, the default branch as it is now.
      base:
        description: With no number, the tag to start from. By default, the release before.

permissions: {}

jobs:
  codex-review:
    name: Update the status
    # Of all edits, only a new target matters. Of all comments, only those with a command do.
    if: >-
      (github.event.action != 'edited' || github.event.changes.base) &&
      (!(github.event.comment || github.event.review) || contains(github.event.comment.body || github.event.review.body, '/codex-review')) &&
      (!github.event.issue || github.event.issue.pull_request)
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # The secrets belong to this environment. GitHub takes the workflow for a review or a reply from the request itself,
    # so that job gets none, and starts this workflow again on the default branch.
    environment: ${{ !startsWith(github.event_name, 'pull_request_review') && 'codex-review' || '' }}
    # One run at a time, so that each has the records of the one before. A job that only starts another need not queue.
    concurrency: codex-review-${{ startsWith(github.event_name, 'pull_request_review') && github.run_id || github.event.pull_request.number || github.event.issue.number || inputs.pr || github.sha }}
    permissions:
      actions: write # To start this workflow again.
      contents: write # For the records, and to resolve threads.
      pull-requests: write
      statuses: write
    steps:
      # The request's code is only ever fetched as data. Add no step that checks it out or runs it.
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      # Replace OWNER with the account that hosts this project, and pin a commit.
      - uses: OWNER/codex-review@main
        with:
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}
          signing-key: ${{ secrets.CODEX_REVIEW_SIGNING_KEY }}
          base: ${{ inputs.base }}
          publish: true
          commit-status: true
          sync: true

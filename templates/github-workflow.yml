name: Codex review

on: pull_request

permissions:
  contents: read

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          # The pull request's own commit, whose line numbers the annotations use.
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      # Replace OWNER with the account that hosts this project, and pin a commit.
      - uses: OWNER/codex-review@main
        with:
          openai-api-key: ${{ secrets.OPENAI_API_KEY }}

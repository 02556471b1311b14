# Checks that signed reviews cover everything since the previous tag, and attaches the evidence to the release,
# which is created as a draft if there is none.
# Give the job that ships `needs: evidence`.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  evidence:
    runs-on: ubuntu-latest
    permissions:
      contents: write # To attach the page.
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      # Replace OWNER with the account that hosts this project, and pin a commit.
      - uses: OWNER/codex-review@main
        with:
          command: release
          publish: true
          args: --signed

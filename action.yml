name: codex-review
description: Has Codex review a pull request, a merge group or a push, or checks a release.

inputs:
  command:
    description: review or challenge; or status or release, which call no model
    default: review
  publish:
    description: Post the result to the pull request and obey its comments, or attach a release's evidence. Needs pull-requests write, or contents write for a release.
    default: "false"
  commit-status:
    description: Give the verdict as a commit status, which a comment can change. Needs publish, and statuses write.
    default: "false"
  sync:
    description: Exchange records with origin before and after. Sending needs contents write.
    default: "false"
  check:
    description: The name of the commit status and the summary. By default, the job's id. Give each job of a matrix its own.
    default: ""
  base:
    description: The ref to compare with. By default, the base of the pull request, merge group or push, or the previous tag.
    default: ""
  fail-on:
    description: auto, or the least severe priority that blocks, P0 to P3. By default, the config's.
    default: ""
  model:
    description: The model. By default, the config's or Codex's.
    default: ""
  args:
    description: More arguments, such as --deep --exclude 'docs/**'. Quotes work, and no shell reads them.
    default: ""
  working-directory:
    description: The folder of the checkout, if that is not the workspace. The whole repository is reviewed.
    default: .
  github-token:
    description: For the forge and for git. Codex never gets it.
    default: ${{ github.token }}
  openai-api-key:
    description: Given to Codex as CODEX_API_KEY. Leave it out if an earlier step has set Codex up.
    default: ""
  signing-key:
    description: The private key from `codex-review keygen`. Codex never gets it.
    default: ""
  codex-version:
    description: The version of Codex to install where there is none. By default, the newest that this release was tested on.
    default: 0.182.0

outputs:
  verdict:
    description: pass, fail, unverified, skipped, done or error
    value: ${{ steps.run.outputs.verdict }}
  reason:
    description: The reason code, if there is one
    value: ${{ steps.run.outputs.reason }}
  blocking:
    description: The number of open blocking findings
    value: ${{ steps.run.outputs.blocking }}
  id:
    description: The id of the run
    value: ${{ steps.run.outputs.id }}

runs:
  using: composite
  steps:
    # Later steps of the job get this Node too.
    - uses: actions/setup-node@v6
      with:
        node-version: 26
        package-manager-cache: false

    - name: Build codex-review
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm run --silent bundle

    - name: Install Codex
      if: inputs.command != 'status' && inputs.command != 'release'
      shell: bash
      # Away from the checkout, whose .npmrc the change may control.
      working-directory: ${{ runner.temp }}
      env:
        VERSION: ${{ inputs.codex-version }}
      run: command -v "${CODEX_REVIEW_CODEX:-codex}" > /dev/null || npm install --global "@openai/codex@$VERSION"

    - name: Run codex-review
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PUBLISH: ${{ inputs.publish }}
        INPUT_COMMIT_STATUS: ${{ inputs.commit-status }}
        INPUT_SYNC: ${{ inputs.sync }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_ARGS: ${{ inputs.args }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        CODEX_API_KEY: ${{ inputs.openai-api-key || env.CODEX_API_KEY }}
        CODEX_REVIEW_SIGNING_KEY: ${{ inputs.signing-key || env.CODEX_REVIEW_SIGNING_KEY }}
      run: node "$GITHUB_ACTION_PATH/dist/codex-review.cjs" '(action)'

name: codex-review
description: Has Codex review a commit, and fails the job unless the review passes.

inputs:
  command:
    description: review, challenge, or status, which calls no model
    default: review
  base:
    description: The ref to compare with. By default, the base of the pull request, merge group or push.
    default: ""
  fail-on:
    description: auto, or the least severe priority that blocks, P0 to P3. By default, the config's.
    default: ""
  model:
    description: The model. By default, the config's or Codex's.
    default: ""
  sync:
    description: Exchange records with origin before and after. Sending needs permission to push.
    default: "false"
  openai-api-key:
    description: Given to Codex as CODEX_API_KEY. Leave it out if an earlier step has set Codex up.
    default: ""
  codex-version:
    description: The version of Codex to install where there is none.
    default: latest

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
    - name: Build codex-review
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm run --silent build

    - name: Install Codex
      if: inputs.command != 'status'
      shell: bash
      # Away from the checkout, whose .npmrc the change controls.
      working-directory: ${{ runner.temp }}
      env:
        VERSION: ${{ inputs.codex-version }}
      run: command -v "${CODEX_REVIEW_CODEX:-codex}" > /dev/null || npm install --global "@openai/codex@$VERSION"

    - name: Review
      id: run
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        BASE: ${{ inputs.base || github.event.merge_group.base_sha || (github.ref_name == github.event.repository.default_branch && github.event.before) || '' }}
        FAIL_ON: ${{ inputs.fail-on }}
        MODEL: ${{ inputs.model }}
        SYNC: ${{ inputs.sync }}
        API_KEY: ${{ inputs.openai-api-key }}
        CI_DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        tool() { node "$GITHUB_ACTION_PATH/dist/codex-review.cjs" "$@"; }
        case "$COMMAND" in
          review | challenge | status) ;;
          *) echo "The command must be review, challenge or status." >&2; exit 2 ;;
        esac
        # The commit, and not what earlier steps left in the checkout.
        args=("$COMMAND" --head HEAD --format github)
        if [ -n "$BASE" ]; then args+=("--base=$BASE"); fi
        if [ -n "$FAIL_ON" ]; then args+=("--fail-on=$FAIL_ON"); fi
        if [ -n "$MODEL" ] && [ "$COMMAND" != status ]; then args+=("--model=$MODEL"); fi
        if [ -n "$API_KEY" ]; then export CODEX_API_KEY="$API_KEY"; fi

        if [ "$COMMAND" != status ] && ! tool doctor --offline; then
          echo "::warning title=codex-review::Codex's sandbox does not work on this runner, so the reviewer sees the diff only."
          args+=(--diff-only)
        fi

        if [ "$SYNC" = true ]; then tool sync; fi
        code=0
        tool "${args[@]}" || code=$?
        if [ "$SYNC" = true ]; then tool sync || echo "The records were not shared." >&2; fi
        exit "$code"

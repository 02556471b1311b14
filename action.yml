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
  publish:
    description: Post the result to the pull request, and take dismissals from its comments. Needs pull-requests write.
    default: "false"
  sync:
    description: Exchange records with origin before and after. Sending needs contents write.
    default: "false"
  github-token:
    description: For publish and sync. Codex never gets it.
    default: ${{ github.token }}
  openai-api-key:
    description: Given to Codex as CODEX_API_KEY. Leave it out if an earlier step has set Codex up.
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
      if: inputs.command != 'status'
      shell: bash
      # Away from the checkout, whose .npmrc the change controls.
      working-directory: ${{ runner.temp }}
      env:
        VERSION: ${{ inputs.codex-version }}
      run: command -v "${CODEX_REVIEW_CODEX:-codex}" > /dev/null || npm install --global "@openai/codex@$VERSION"

    # Ubuntu forbids the user namespaces that Codex's sandbox needs. A runner of your own is yours to set up.
    - name: Allow the sandbox
      if: inputs.command != 'status' && runner.os == 'Linux' && runner.environment == 'github-hosted'
      shell: bash
      run: |
        for setting in kernel.unprivileged_userns_clone=1 kernel.apparmor_restrict_unprivileged_userns=0; do
          sudo -n sysctl -w "$setting" || true
        done

    - name: Review
      id: run
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        BASE: ${{ inputs.base || github.event.merge_group.base_sha || (github.event_name == 'push' && github.ref_name == github.event.repository.default_branch && github.event.before) || '' }}
        HEAD: ${{ github.event.pull_request.head.sha }}
        FAIL_ON: ${{ inputs.fail-on }}
        MODEL: ${{ inputs.model }}
        PUBLISH: ${{ inputs.publish }}
        SYNC: ${{ inputs.sync }}
        TOKEN: ${{ inputs.github-token }}
        API_KEY: ${{ inputs.openai-api-key }}
        CI_DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        export -n TOKEN
        tool() { node "$GITHUB_ACTION_PATH/dist/codex-review.cjs" "$@"; }
        warn() {
          echo "::warning title=codex-review::$1"
          printf '\n**Warning:** %s\n' "$1" >> "${GITHUB_STEP_SUMMARY:-/dev/null}"
        }
        # Git has the token for this command alone. The empty value drops a header that the checkout left.
        share() {
          if [ -z "$TOKEN" ]; then tool sync; return; fi
          key="http.${GITHUB_SERVER_URL:-https://github.com}/.extraheader"
          GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0="$key" GIT_CONFIG_VALUE_0="" GIT_CONFIG_KEY_1="$key" \
            GIT_CONFIG_VALUE_1="Authorization: Basic $(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')" \
            GIT_TERMINAL_PROMPT=0 tool sync
        }
        case "$COMMAND" in
          review | challenge | status) ;;
          *) echo "The command must be review, challenge or status." >&2; exit 2 ;;
        esac

        # The commit, and not what earlier steps left in the checkout.
        args=("$COMMAND" --head "${HEAD:-HEAD}" --format github)
        # Before a branch's first push there is nothing.
        if [[ "$BASE" =~ ^0{40,}$ ]]; then BASE=$(git hash-object -t tree --stdin < /dev/null); fi
        if [ -n "$BASE" ]; then args+=("--base=$BASE"); fi
        if [ -n "$FAIL_ON" ]; then args+=("--fail-on=$FAIL_ON"); fi
        if [ -n "$MODEL" ] && [ "$COMMAND" != status ]; then args+=("--model=$MODEL"); fi
        if [ -n "$API_KEY" ]; then export CODEX_API_KEY="$API_KEY"; fi
        if [ "$COMMAND" != review ] || [ -z "$HEAD" ]; then PUBLISH=false; fi

        # Without the earlier records, a second run could pass what the first one failed.
        if [ "$SYNC" = true ] && ! share; then
          echo "::error title=codex-review::The earlier records could not be fetched, so nothing was judged."
          exit 3
        fi

        code=0
        if [ "$PUBLISH" = true ]; then
          GITHUB_TOKEN="$TOKEN" tool "${args[@]}" --publish || code=$?
        else
          tool "${args[@]}" || code=$?
        fi

        if [ "$SYNC" = true ] && share; then exit "$code"; fi
        if [ "$COMMAND" != status ]; then
          lost="This run's records are not kept, so the next run pays in full and may miss what this one found. Keeping them takes sync: true and contents: write."
          warn "$lost"
          if [ "$PUBLISH" = true ] && [ "$code" -le 1 ]; then
            GITHUB_TOKEN="$TOKEN" tool show --publish --remark "$lost" > /dev/null || true
          fi
        fi
        exit "$code"

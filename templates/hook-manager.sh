codex-review hook pre-push "$@"

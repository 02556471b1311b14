pre-push:
  commands:
    codex-review:
      run: codex-review hook pre-push {1}
      use_stdin: true

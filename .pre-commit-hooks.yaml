- id: codex-review
  name: codex-review
  description: Stops a push unless Codex has reviewed the branch and no blocking finding is open.
  entry: codex-review hook pre-push
  # The command, like Codex, is installed once for the machine.
  language: system
  stages: [push]
  pass_filenames: false
  always_run: true
  verbose: true

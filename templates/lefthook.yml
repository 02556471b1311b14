# A script, because lefthook skips a command when the checkout has nothing to push, even if another branch is pushed.
pre-push:
  scripts:
    codex-review.sh:
      runner: sh
      use_stdin: true

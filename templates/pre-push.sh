#!/bin/sh
# Written by `codex-review install git-hook`. `codex-review uninstall git-hook` removes it.
node=@NODE@
script=@SCRIPT@

# Graphical git clients often have no PATH to speak of, and the paths above go when Node is upgraded.
if [ -x "$node" ] && [ -f "$script" ]; then
  exec "$node" "$script" hook pre-push "$@"
fi
exec codex-review hook pre-push "$@"

#!/bin/sh
# Written by `codex-review install commit-hook`. `codex-review uninstall commit-hook` removes it.
node=@NODE@
script=@SCRIPT@
hook=${0##*[/\\]}

# A rebase is reviewed once, by post-rewrite. Not starting Node for each of its commits keeps it fast.
if [ "$hook" = post-commit ] && [ -d "$(git rev-parse --git-path rebase-merge)" ]; then
  exit 0
fi

# Graphical git clients often have no PATH to speak of, and the paths above go when Node is upgraded.
if [ -x "$node" ] && [ -f "$script" ]; then
  exec "$node" "$script" hook "$hook" "$@"
fi
exec codex-review hook "$hook" "$@"

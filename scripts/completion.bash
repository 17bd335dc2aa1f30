# shellcheck shell=bash
# Bash completion for the facespace programs. It reads their --help, so it is never out of date.

_facespace_complete() {
  local command=("$1") current=$2 help word names
  # shellcheck disable=SC2016
  local subcommands='/^[A-Z].*:$/ { inside = $0 !~ /^(Options|Positionals):/; next }
                     inside && /^  [a-z]/ { print $1 }'
  help=$("$1" --help 2>/dev/null) || return
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if awk "$subcommands" <<<"$help" | grep -qxF -- "$word"; then
      command+=("$word")
      help=$("${command[@]}" --help 2>/dev/null)
    fi
  done
  if [[ $current == -* ]]; then
    names=$(grep -oP '^  (-\w,)?\K--[a-z0-9-]+' <<<"$help")
  else
    # The choices of the option before, or else the subcommands. Failing both, Bash offers files.
    names=$(awk -v option="$3" '/^  [^ ]/ { inside = $1 == option } inside' <<<"$help" |
      grep -oP '\{\K[^}]+|[a-z0-9-]+( ?\| ?[a-z0-9-]+)+' | head -1 | sed -E 's/->[^,]*//g; s/[,|]/ /g')
    if [[ -z $names && ($3 != -* || $3 == --json) ]]; then names=$(awk "$subcommands" <<<"$help"); fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$names" -- "$current")
}

complete -o default -F _facespace_complete facespace facespace-server facespace-model facespace-load facespace-camera

# shellcheck shell=bash
# Completes mpimux's commands, options, back ends and wrappers. It takes the first two from --help.

# Usage: _mpimux_choices MPIMUX [WORD...]. Prints what may follow the words, or nothing where a file's name does.
_mpimux_choices() {
  local command=$1 previous=${*: -1}
  if (($# == 1)); then
    "$command" --help | awk '/^ *(Subcommands|SUBCOMMANDS):/ { listed = 1 } listed && /^  [a-z]/ { print $1 }'
  elif [[ " $* " == *' -- '* ]]; then
    return
  elif [[ $previous == -b || $previous == --backend ]]; then
    "$command" list --names 2>/dev/null
  elif [[ $previous == -w || $previous == --wrapper ]]; then
    printf '%s\n' check profile trace none
  elif [[ $previous == --format ]]; then
    printf '%s\n' sh csh plain
  else
    "$command" "$2" --help 2>/dev/null | grep -oE '^ +-[-a-z, ]*' | grep -oE -- '--?[a-z][-a-z]*'
  fi
}

_mpimux() {
  local choice current=${COMP_WORDS[COMP_CWORD]}
  COMPREPLY=()
  while read -r choice; do
    # Options are offered only once a dash is typed.
    if [[ $choice == "$current"* && ($choice != -* || $current == -*) ]]; then COMPREPLY+=("$choice"); fi
  done < <(_mpimux_choices "${COMP_WORDS[@]:0:COMP_CWORD}")
}

complete -o default -F _mpimux mpimux

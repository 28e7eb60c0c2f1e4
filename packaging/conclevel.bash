# shellcheck shell=bash
# Bash completion for conclevel.

# _conclevel_offer ARGUMENT...: adds what compgen finds for the word under the cursor.
_conclevel_offer() {
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]}")
}

_conclevel_paths() {
  compopt -o filenames 2>/dev/null
  _conclevel_offer "$1"
}

_conclevel_pids() {
  local folders=(/proc/[0-9]*)
  _conclevel_offer -W "${folders[*]#/proc/}"
}

_conclevel_options() {
  local report='--json --format -o --output --max-level'
  local trace='--record --force --exact --overhead --debuginfod -v --verbose'
  case $1 in
    attach) echo "-d --duration --children --cgroup $report $trace" ;;
    run) echo "-d --duration --children --as-root $report $trace" ;;
    top) echo "-p --pid --cgroup -d --delay -b --batch -n --iterations --json --prometheus" \
      "--replay --when-level $trace" ;;
    report) echo "-p --pid $report" ;;
    diff) echo --json ;;
    calibrate) echo '--all --only -d --duration --no-save --json -v --verbose' ;;
    doctor) echo '--json -v --verbose' ;;
  esac
}

# After `run --`, the rest of the line is another command's. Fails if the cursor is not there.
_conclevel_inner_command() {
  local i
  for ((i = 2; i < COMP_CWORD; i++)); do
    [[ ${COMP_WORDS[i]} == -- ]] || continue
    if declare -F _command_offset >/dev/null; then
      _command_offset $((i + 1))
    elif ((i + 1 == COMP_CWORD)); then
      _conclevel_offer -c
    else
      _conclevel_paths -f
    fi
    return 0
  done
  return 1
}

_conclevel() {
  local word=${COMP_WORDS[COMP_CWORD]} commands='attach run top report diff calibrate doctor'
  local command=attach
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    if [[ $word == [0-9]* ]]; then
      _conclevel_pids
    else
      _conclevel_offer -W "$commands -h --help -V --version"
    fi
    return
  fi
  [[ " $commands " != *" ${COMP_WORDS[1]} "* ]] || command=${COMP_WORDS[1]}
  if [[ $command == run ]] && _conclevel_inner_command; then return; fi

  case ${COMP_WORDS[COMP_CWORD - 1]} in
    -o | --output | --record | --replay | --prometheus) _conclevel_paths -f ;;
    --cgroup) _conclevel_paths -d ;;
    --format) _conclevel_offer -W 'text json folded prometheus' ;;
    --max-level | --when-level) _conclevel_offer -W '0 1 2 3 4 5' ;;
    -p | --pid) _conclevel_pids ;;
    -d | --duration | --delay | -n | --iterations | --overhead | --only) ;;
    *)
      case $command:$word in
        *:-* | top:* | calibrate:* | doctor:*)
          _conclevel_offer -W "-h --help $(_conclevel_options "$command")"
          ;;
        attach:*) _conclevel_pids ;;
        run:*) _conclevel_offer -c ;;
        *) _conclevel_paths -f ;;
      esac
      ;;
  esac
}

complete -F _conclevel conclevel

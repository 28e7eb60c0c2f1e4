# shellcheck shell=bash
# Bash completion for conclevel. The program answers from its own grammar: see `--complete`.

_conclevel() {
  local word=${COMP_WORDS[COMP_CWORD]} answer
  mapfile -t answer < <("${COMP_WORDS[0]/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  COMPREPLY=()
  case ${answer[0]-} in
    words)
      answer=("${answer[@]:1}")
      COMPREPLY=("${answer[@]%%$'\t'*}")
      ;;
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    command*)
      if declare -F _command_offset >/dev/null; then
        _command_offset "${answer[0]#* }"
      elif ((${answer[0]#* } == COMP_CWORD)); then
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
      else
        compopt -o default
      fi
      ;;
  esac
}

complete -F _conclevel conclevel

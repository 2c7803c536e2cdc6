# shellcheck shell=bash
# Completion for coreinspect. Commands and options come from its --help, so they cannot go stale.

# WORD...: offers those that begin with the caller's $current, each after its $lead.
_coreinspect_words() {
  local word
  for word; do
    [[ $word != "$current"* ]] || COMPREPLY+=("$lead$word")
  done
}

# ACTION: offers compgen's files, directories or commands.
_coreinspect_paths() {
  # This fails when readline is not the caller, and then there is no quoting to ask for.
  compopt -o filenames 2>/dev/null
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -A "$1" -- "$current")
}

# OPTION PLACEHOLDER
_coreinspect_value() {
  case $1=$2 in
    --format=*) _coreinspect_words text markdown json ;;
    --color=*) _coreinspect_words auto always never ;;
    --source-style=*) _coreinspect_words carets plain brackets section ;;
    --hide=*) _coreinspect_words messages ;;
    --find=*) _coreinspect_words crash score ;;
    --show=*)
      lead=${current%"${current##*,}"} current=${current##*,}
      _coreinspect_words args env strings registers all
      ;;
    *=DIR) _coreinspect_paths directory ;;
    *=FILE | *=SOURCE) _coreinspect_paths file ;;
  esac
}

# PROGRAM [OPERAND...]: the operands of `profile` that stand before the cursor.
_coreinspect_profile() {
  local name
  if [[ $# == 1 ]]; then
    _coreinspect_words list show check
  elif [[ $# == 2 && $2 != list ]]; then
    while read -r name _; do _coreinspect_words "$name"; done < <("$1" profile list 2>/dev/null)
  fi
  [[ ${2-} != check ]] || _coreinspect_paths file
}

_coreinspect() {
  local program=${COMP_WORDS[0]/#\~\//$HOME/} current=${COMP_WORDS[COMP_CWORD]} lead=''
  local line word command='' option='' is_past_options='' commands=() operands=()
  local -A long_names=() placeholders=()
  COMPREPLY=()

  while IFS= read -r line; do
    [[ $line =~ ^\ \ coreinspect\ ([a-z]+) ]] || continue
    commands+=("${BASH_REMATCH[1]}")
    [[ $COMP_CWORD == 1 || ${COMP_WORDS[1]} != "${BASH_REMATCH[1]}" ]] || command=${COMP_WORDS[1]}
  done < <("$program" --help 2>/dev/null)
  while IFS= read -r line; do
    [[ $line =~ ^\ \ ((-.),\ )?(--[a-z-]+)(=([A-Za-z]+))? ]] || continue
    long_names[${BASH_REMATCH[2]:-${BASH_REMATCH[3]}}]=${BASH_REMATCH[3]}
    placeholders[${BASH_REMATCH[3]}]=${BASH_REMATCH[5]}
  done < <("$program" ${command:+"$command"} --help 2>/dev/null)

  # bash splits --name=value into three words.
  local first=$((${#command} ? 2 : 1))
  for word in "${COMP_WORDS[@]:first:COMP_CWORD-first}"; do
    if [[ $option ]]; then
      [[ $word == = ]] || option=''
    elif [[ $is_past_options || $word != -* ]]; then
      operands+=("$word")
    elif [[ $word == -- ]]; then
      is_past_options=yes
    else
      word=${long_names[$word]-$word}
      [[ -z ${placeholders[$word]-} ]] || option=$word
    fi
  done

  if [[ $option ]]; then
    [[ $current != = ]] || current=''
    _coreinspect_value "$option" "${placeholders[$option]}"
  elif [[ $command == bisect && $is_past_options && ${#operands[@]} == 0 ]]; then
    _coreinspect_paths command
  elif [[ ! $is_past_options && ($current == -* || $command == bisect) ]]; then
    _coreinspect_words "${!placeholders[@]}"
  elif [[ $command == profile ]]; then
    _coreinspect_profile "$program" "${operands[@]}"
  else
    [[ $COMP_CWORD != 1 ]] || _coreinspect_words "${commands[@]}"
    _coreinspect_paths file
  fi
}

complete -F _coreinspect coreinspect

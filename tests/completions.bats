#!/usr/bin/env bats
# What bash and zsh offer after a tab.
load lib/common
load lib/docs

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  mkdir my.folder .tools
  touch my.core
  ln -s "$(command -v clang)" .tools/my-clang
  PATH=$BUILD:$PWD/.tools:$PATH
}

# bash_offers LINE...: a line of words for each. The words are split at = as readline splits them.
bash_offers() {
  bash -s "$TOP/completions/coreinspect.bash" "$@" <<'END'
source "$1"
read -r _ _ function _ < <(complete -p coreinspect)
for line in "${@:2}"; do
  read -ra COMP_WORDS <<<"${line//=/ = }"
  [[ $line != *' ' ]] || COMP_WORDS+=('')
  COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
  $function
  echo "${COMPREPLY[@]##*,}"
done
END
}

zsh_offers() { TERM=vt100 timeout 120 zsh -f "$TOP/tests/lib/complete.zsh" "$TOP/completions" "$@"; }

sort_words() { while read -r line; do tr ' ' '\n' <<<"$line" | sort -u | xargs; done; }

# Reads lines of "ARGUMENTS|WORDS", and fails unless both shells offer just those words.
offers() {
  local cases typed shell
  cases=$(cat)
  mapfile -t typed < <(cut -d '|' -f 1 <<<"$cases" | sed 's/^report //; s/^/coreinspect /')
  for shell in bash zsh; do
    echo "In $shell:"
    diff <(cut -d '|' -f 2 <<<"$cases" | sort_words | paste <(printf '%s\n' "${typed[@]}") -) \
      <("${shell}_offers" "${typed[@]}" | sort_words | paste <(printf '%s\n' "${typed[@]}") -)
  done
}

@test "each command's own options, and no others" {
  for command in $(command_names); do
    echo "$command --|$(help_options "$command" | grep -o -- '--[a-z-]*' | xargs)"
  done >cases
  contains "$(grep ^bisect cases)" --sweep
  offers <cases
}

@test "the values that the program takes" {
  all_choices | sed -E 's/^(\S+ \S+ )/\1|/' >cases
  contains "$(cat cases)" "--format |json markdown text"
  offers <cases
}

@test "commands, subcommands, files and folders" {
  offers <<'END'
s|score shell shrink
m|modules my.core my.folder
my.core m|my.core my.folder
--locals m|my.core my.folder
--format=m|markdown
--format json --color a|always auto
--format=json my.c|my.core
--show args,e|env
--debug-dir my|my.folder
--sysroot=my|my.folder
--thread my|
--output my|my.core my.folder
print -o my|my.core my.folder
score --expect my|my.core my.folder
bisect -o my|my.folder
bisect -o out -- my-|my-clang
bisect -o out -- unknown-compiler my.c|my.core
profile |check list show
profile --jobs 2 sh|show
profile list |
profile show |hcc jax megengine mindspore numpy pytorch
profile check m|megengine mindspore my.core my.folder
profile check hcc m|my.core my.folder
END
}

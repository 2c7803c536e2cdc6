# Reading the manual and --help, for the tests that hold the two together.

BUILD=$(dirname "$COREINSPECT")

# block_under PAGE HEADING: the text of the fenced blocks in that section. Fails if there is none.
block_under() {
  awk -v heading="## $2" '
    /^```/ { in_block = !in_block; next }
    !in_block && /^## / { in_section = $0 == heading }
    in_block && in_section { print; found = 1 }
    END { exit !found }' "$TOP/$1"
}

# man_section PAGE HEADING: that part of a built manual page, as a reader sees it, unwrapped.
man_section() {
  groff -t -man -Tutf8 -P-cbou -rLL=2000n "$BUILD/$1" | awk -v heading="$2" '
    /^[A-Za-z]/ { in_section = $0 == heading; next }
    in_section'
}

# The commands, with `report` for the one that has no name.
command_names() {
  echo report
  coreinspect --help | sed -n 's/^  coreinspect \([a-z]\+\) .*/\1/p'
}

# help_options COMMAND: a line such as "-o --output FILE" for each option.
help_options() {
  local command=${1#report}
  coreinspect ${command:+"$command"} --help |
    sed -En 's/^  ((-.), )?(--[a-z-]+)(=(\S+))?.*/\2 \3 \5/p' | awk '{ $1 = $1; print }'
}

# choices COMMAND OPTION: the values that the program says it takes, if they are a fixed set.
choices() {
  local command=${1#report} needed=()
  [ "$command" != print ] || needed=(-e 1)
  [ "$command" != bisect ] || needed=(-o out -- clang absent.c)
  coreinspect ${command:+"$command"} "$2=?" "${needed[@]}" 2>&1 |
    sed -n 's/.*; choose from //p' | tr -d , | xargs -rn 1 | sort | xargs
}

# A line such as "bisect --find crash score" for each option that takes a fixed set of values.
all_choices() {
  local command option values
  for command in $(command_names); do
    help_options "$command" | grep -o -- '--[a-z-]* .*' | while read -r option _; do
      echo "$option $command"
    done
  done | sort -su -k 1,1 | while read -r option command; do
    values=$(choices "$command" "$option" </dev/null)
    [ -z "$values" ] || echo "$command $option $values"
  done
}

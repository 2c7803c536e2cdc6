#!/usr/bin/env bats
# docs/commands.md and the manual pages say what the program's --help does.
# shellcheck disable=SC2016
load lib/common
load lib/docs

# Each of these prints "OPTION<tab>COMMANDS", such as "-o, --output DIR<tab>bisect".
rows_of_docs() {
  sed -n '/^## Options/,/^## /p' "$TOP/docs/commands.md" |
    sed -En '/^\| `-/{s/`//g; s/^\| //; s/ \| /\t/g; s/\\//g; p}' | cut -f 1,2
}

rows_of_man() {
  man_section coreinspect.1 OPTIONS | awk '
    /^       -/ { option = substr($0, 8); sub(/ +[A-Z][a-z].*/, "", option) }
    sub(/^ +Commands: /, "") { print option "\t" $0 }'
}

# Turns rows into a line such as "bisect -o --output DIR" for each command that takes the option.
by_command() {
  awk -F '\t' -v all="$(command_names | xargs)" '{
    gsub(/,/, "")
    count = split($2 ~ /^all/ ? all : $2, names, " ")
    for (i = 1; i <= count; i++)
      if ($2 !~ /^all but/ || !index($2 " ", " " names[i] " ")) print names[i], $1
  }' | sort
}

# The same lines from --help, with a fixed set of values in place of its placeholder.
from_help() {
  for command in $(command_names); do help_options "$command" | sed "s/^/$command /"; done |
    sed -E "$(all_choices | awk '{ printf "s/ %s .*/ %s ", $2, $2; $1 = $2 = ""; $0 = $0; $1 = $1; print $0 "/" }')" |
    sort
}

with_sorted_choices() {
  while read -r line; do
    [[ $line != *'|'* ]] || line="${line% *} $(tr '|' '\n' <<<"${line##* }" | sort | xargs)"
    echo "$line"
  done | sort
}

@test "commands.md and coreinspect(1) have each command's options and choices, and no others" {
  from_help >expected
  contains "$(cat expected)" "bisect --find crash score"
  rows_of_docs | by_command | with_sorted_choices | diff expected -
  rows_of_man | by_command | with_sorted_choices | diff expected -
}

@test "they have each command, and no other" {
  command_names | grep -vx report | sort >expected
  sed -En 's/^\| `coreinspect ([a-z]+).*/\1/p' "$TOP/docs/commands.md" | sort -u | diff expected -
  man_section coreinspect.1 COMMANDS | sed -En 's/^ {7}coreinspect ([a-z]+).*/\1/p' | sort -u | diff expected -
}

@test "the commands that symptoms.md recommends have the options that it gives them" {
  from_help >known
  grep -oP '`coreinspect \K[^`]+' "$TOP/docs/symptoms.md" | sed 's/ -- .*//' | awk '{
    for (i = 1; i <= NF; i++) if ($i ~ /^-./) print $1 ~ /^[a-z]+$/ ? $1 : "report", $i }' >used
  contains "$(cat used)" "heap --leaks"
  while read -r command option; do
    grep -qE -- "^$command( .*)? $option( |$)" known || { echo "$command has no $option" && false; }
  done <used
}

@test "each link in the manual leads to a file, and to a heading in it" {
  cd "$TOP"
  grep -oP '\]\(\K(?!https:)[^)]+' README.md docs/*.md >"$BATS_TEST_TMPDIR/links"
  grep -E '^#+ ' README.md docs/*.md | sed -E 's/:#+ /#/; s/#.*/\L&/; :a; s/(#.*)[^a-z0-9 _-]/\1/; ta; y/ /-/' \
    >"$BATS_TEST_TMPDIR/headings"
  while IFS=: read -r page link; do
    [[ $link != '#'* ]] || link=${page##*/}$link
    target=${page%"${page##*/}"}$link
    if [[ $link == *'#'* ]]; then grep -qxF "${target#docs/../}" "$BATS_TEST_TMPDIR/headings"; else [ -e "$target" ]; fi ||
      echo "$page: $link"
  done <"$BATS_TEST_TMPDIR/links" >"$BATS_TEST_TMPDIR/broken"
  equal "$(cat "$BATS_TEST_TMPDIR/broken")" ""
}

@test "coreinspect(1) has each environment variable that the sources read" {
  grep -rhoP 'getenv\("\K\w+|"\KCOREINSPECT_\w+' "$TOP/src" | sort -u >names
  contains "$(xargs <names)" "COREINSPECT_OPENCL_FRAMES DEBUGINFOD_URLS"
  man_section coreinspect.1 ENVIRONMENT >section
  while read -r name; do contains "$(cat section)" "$name"; done <names
}

@test "the manual pages format without a warning, and no Markdown is left in them" {
  for page in coreinspect.1 coreinspect-profile.5; do
    run -0 groff -man -Tutf8 -ww -z "$BUILD/$page"
    equal "$output" ""
    run -1 grep -E '\]\(|\*\*|^\||`|@[a-z]+@|^@|^#' "$BUILD/$page"
  done
}

@test "a manual page has the words of its template, with what roff would swallow" {
  cat >template <<'END'
title: SAMPLE
section: 1

# TEXT

Give **this** `-e 'a\n'` or `` `b` ``, as in [the `page`](other.md#part).
.starts with a dot; see [a.md](a.md#part)

| Key | Value | Meaning |
|---|---|---|
| `x\|y` | words | Either `*` |
END
  "$TOP/man/to-roff" template >sample.1
  BUILD=$PWD man_section sample.1 TEXT | grep . | diff -b - <(cat <<'END'
 Give this -e 'a\n' or `b`, as in the page (other.md). .starts with a dot; see a.md
 x|y Either *
 Value: words
END
  )
}

@test "a manual page is not made if the section that it takes from docs is gone" {
  echo '@include commands.md Switches' >template
  run -1 "$TOP/man/to-roff" template
  contains "$output" 'has no section "Switches"'
}

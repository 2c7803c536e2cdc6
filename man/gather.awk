# Gathers the Markdown of a manual page. "@include PAGE [HEADING]" stands for that section of
# docs/PAGE, or for its introduction. Tables become definition lists, which fit any terminal.
function put(line,    cells, last, i) {
  if (line !~ /^\|/) { rows = 0; print line; return }
  gsub(/\\\|/, "\001", line)
  last = split(line, cells, / *\| */) - 1
  for (i = 2; i <= last; i++) { gsub(/\001/, "|", cells[i]); if (!rows) titles[i] = cells[i] }
  if (++rows <= 2) return
  printf "%s\n: %s", cells[2], last == 3 || titles[last] ~ /^(Effect|Meaning)$/ ? cells[last--] "  \n" : ""
  for (i = 3; i <= last; i++) if (cells[i] != "") print "*" titles[i] ":* " cells[i] "  "
  print ""
}
$1 != "@include" { put($0); next }
{
  path = docs "/" $2; heading = substr($0, length($1 $2) + 3); found = inside = 0
  while ((getline line <path) > 0) {
    if (line ~ /^```/) fenced = !fenced
    if (!fenced && line ~ /^##? /) found += inside = heading == "" ? line ~ /^# / : line == "## " heading
    else if (inside) { sub(/^###/, "##", line); put(line) }
  }
  close(path)
  if (!found) { print path " has no section \"" heading "\"" >"/dev/stderr"; exit 1 }
}

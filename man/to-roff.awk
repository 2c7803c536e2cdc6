# Turns a template of man/ into roff. The template is Markdown, in which "@include PAGE [HEADING]"
# stands for that section of docs/PAGE (its introduction, without a heading), and @name@ for the
# environment variable of that name. Tables become tagged paragraphs, which fit any terminal.

function replace(text, old, new,    at, done) {
  for (done = ""; (at = index(text, old)) > 0; text = substr(text, at + length(old)))
    done = done substr(text, 1, at - 1) new
  return done text
}

# What is typed must survive being copied from the page.
function literal(text) {
  text = replace(replace(replace(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq")
  return replace(replace(replace(text, "`", "\\(ga"), "^", "\\(ha"), "~", "\\(ti")
}

# A path under a long prefix may be wider than the terminal.
function breakable(code) { return code ~ /^\// ? replace(code, "/", "/\\:") : code }

function emphasize(text) {
  text = replace(text, "\\", "\\e")
  while (match(text, /\*\*[^*]+\*\*/))
    text = substr(text, 1, RSTART - 1) "\\fB" substr(text, RSTART + 2, RLENGTH - 4) "\\fR" \
      substr(text, RSTART + RLENGTH)
  return text
}

# A link leaves its text, and the name of the page that it leads to.
function unlink(text,    before, after, parts) {
  while (match(text, /\[[^][]+\]\([^()]+\)/)) {
    before = substr(text, 1, RSTART - 1)
    after = substr(text, RSTART + RLENGTH)
    split(substr(text, RSTART + 1, RLENGTH - 2), parts, /\]\(|#/)
    text = before parts[1] (parts[2] ~ /\.md$/ && parts[2] != parts[1] ? " (" parts[2] ")" : "") after
  }
  return text
}

function inline(text,    done, start, fence, end) {
  text = unlink(text)
  for (done = ""; match(text, /`` |`/); text = substr(text, end + length(fence))) {
    fence = RLENGTH == 1 ? "`" : " ``"
    start = RSTART
    done = done emphasize(substr(text, 1, start - 1))
    text = substr(text, start + length(fence))
    if (!(end = index(text, fence))) fail("a code span does not end on its line: " text)
    done = done "\\fB" breakable(literal(substr(text, 1, end - 1))) "\\fR"
  }
  return done emphasize(text)
}

function fail(message) {
  print "to-roff.awk: " message >"/dev/stderr"
  exit 1
}

function put(text) { print (text ~ /^[.']/ ? "\\&" : "") text }

function cell(text) { return inline(replace(text, "\001", "|")) }

# The first cell is the tag, and what it means comes next. Any other cell follows under its title.
function table_row(line,    cells, count, i) {
  count = split(replace(line, "\\|", "\001"), cells, / *\| */) - 1
  if (++rows == 1) split(line, titles, / *\| */)
  if (rows <= 2) return
  print ".TP"
  put(cell(cells[2]))
  if (count == 3 || titles[count] ~ /^(Effect|Meaning)$/) put(cell(cells[count--]))
  for (i = 3; i <= count; i++)
    if (cells[i] != "") print ".br\n\\fI" titles[i] ":\\fR " cell(cells[i])
}

function convert(line) {
  if (line ~ /^```/) {
    in_code = !in_code
    print in_code ? ".PP\n.RS 4\n.EX" : ".EE\n.RE"
  } else if (in_code) {
    put(literal(line))
  } else if (line == "") {
    rows = 0
    pending = pending == "none" ? pending : ".PP"
    return
  } else if (line ~ /^#/) {
    print line ~ /^# / ? ".SH" : ".SS"
    sub(/^#+ /, "", line)
    put(inline(line))
    pending = "none"
    return
  } else if (line ~ /^\|/) {
    table_row(line)
  } else {
    if (sub(/^- /, "", line)) print ".IP \\(bu 2"
    else if (pending == ".PP") print pending
    sub(/^ +/, "", line)
    put(inline(line))
  }
  pending = ""
}

function copy_section(page, heading,    path, line, is_inside, is_fenced, was_found) {
  path = ENVIRON["srcdir"] "/docs/" page
  while ((getline line <path) > 0) {
    if (line ~ /^```/) is_fenced = !is_fenced
    if (!is_fenced && line ~ /^##? /)
      was_found += is_inside = heading == "" ? line ~ /^# / : line == "## " heading
    else if (is_inside) convert(line)
  }
  close(path)
  if (!was_found) fail(path " has no section \"" heading "\"")
}

function expand(line,    done) {
  for (done = ""; match(line, /@[a-z]+@/); line = substr(line, RSTART + RLENGTH))
    done = done substr(line, 1, RSTART - 1) ENVIRON[substr(line, RSTART + 1, RLENGTH - 2)]
  return done line
}

/^@title / { print ".nr HY 0\n.TH " $2 " " $3 " \"\" \"coreinspect " ENVIRON["version"] "\"\n.ad l"; next }
/^@name / { print ".SH NAME\n" $2 " \\- " substr($0, length($1 $2) + 3); next }
/^@include / { copy_section($2, substr($0, length($1 $2) + 3)); next }
{ convert(expand($0)) }

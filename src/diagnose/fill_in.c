/* Gives a format its values: from the call's arguments, or from the text that was made of them. */
#include "leftovers.h"
#include "statement.h"

enum { LONGEST_VALUE = 1024, FEWEST_LETTERS = 8 };

/* The groups are the flags, the width, the precision, the size and the conversion. */
static GRegex *create_directive_pattern(void) {
  return g_regex_new("%([-+#0']*)(\\*|\\d*)(\\.\\*|\\.\\d*|)(hh|h|ll|l|z|j|t|L|)(.)", G_REGEX_RAW,
                     0, NULL);
}

typedef struct {
  const Process *process;
  const Statement *statement;
  uint64_t saved; /* where the callee has put the arguments, or 0 */
  int next;
  bool is_lost;     /* after a directive that may take any number of arguments */
  bool has_gaps;    /* a directive was left as it is */
  GString *pattern; /* for the text that the format gives */
  size_t matched;
} Filling;

static bool take_argument(Filling *filling, uint64_t *value) {
  const Statement *statement = filling->statement;
  const Process *process = filling->process;
  int index = filling->next++;
  if (filling->is_lost) return false;
  if (filling->saved && index < process->arch->argument_count)
    return !process_read_word(process, filling->saved + index * process->word_size, value);
  return statement->text_step < statement->trace.count &&
         trace_argument(&statement->trace, statement->text_step, index, value);
}

static bool append_string(Filling *filling, uint64_t address, uint64_t limit, GString *out) {
  g_autoptr(GString) text = g_string_new(NULL);
  Absence absence = process_read_string(filling->process, address, MIN(limit, LONGEST_VALUE), text);
  if ((absence && absence != ABSENT_OVER_BUDGET) || !g_utf8_validate(text->str, -1, NULL))
    return false;
  g_string_append(out, text->str);
  return true;
}

static bool append_value(Filling *filling, char *const *parts, GString *out) {
  enum { FLAGS = 1, WIDTH, PRECISION, SIZE, CONVERSION };
  char conversion = *parts[CONVERSION];
  uint64_t limit =
      parts[PRECISION][0] ? g_ascii_strtoull(parts[PRECISION] + 1, NULL, 10) : UINT64_MAX;
  uint64_t value = 0;
  if (conversion == '%') return g_string_append_c(out, '%');
  if (strchr("mfFeEgGaA", conversion)) return false;
  filling->is_lost |= !strchr("sdiuxXp", conversion);
  if (*parts[WIDTH] == '*') filling->next++;
  bool has_limit = !strchr(parts[PRECISION], '*') || take_argument(filling, &limit);
  if (!take_argument(filling, &value) || !has_limit) return false;
  if (conversion == 's')
    return !*parts[SIZE] && append_string(filling, value, (uint32_t)limit, out);
  unsigned bits = conversion == 'p' || (*parts[SIZE] && *parts[SIZE] != 'h') ? 64
                  : *parts[SIZE] ? (parts[SIZE][1] ? 8 : 16)
                                 : 32;
  int width =
      strchr(parts[FLAGS], '0') ? MIN(atoi(parts[WIDTH]), 32) : 0; /* NOLINT(cert-err34-c) */
  value &= UINT64_MAX >> (64 - bits);
  if (conversion == 'p' || strchr(parts[FLAGS], '#')) g_string_append(out, "0x");
  if (strchr("di", conversion))
    g_string_append_printf(out, "%0*" G_GINT64_FORMAT, width, sign_extend(value, bits));
  else
    g_string_append_printf(out,
                           conversion == 'u'   ? "%0*" G_GUINT64_FORMAT
                           : conversion == 'X' ? "%0*" G_GINT64_MODIFIER "X"
                                               : "%0*" G_GINT64_MODIFIER "x",
                           width, value);
  return true;
}

static void append_literal(Filling *filling, const char *text, size_t length, GString *out) {
  g_autofree char *escaped = g_regex_escape_string(text, (int)length);
  g_string_append(filling->pattern, escaped);
  g_string_append_len(out, text, (gssize)length);
  filling->matched += length;
}

static void fill(Filling *filling, const char *format, GString *out) {
  g_autoptr(GRegex) directive = create_directive_pattern();
  g_autoptr(GMatchInfo) match = NULL;
  int done = 0;
  for (g_regex_match(directive, format, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    int start = 0;
    int end = 0;
    g_match_info_fetch_pos(match, 0, &start, &end);
    append_literal(filling, format + done, start - done, out);
    done = end;
    g_string_append(filling->pattern,
                    strchr("diuxXp", format[end - 1]) ? "[-+ ]*\\w+" : "[^\\x00-\\x1f]*?");
    if (append_value(filling, parts, out)) continue;
    g_string_append(out, parts[0]);
    filling->has_gaps = true;
  }
  append_literal(filling, format + done, strlen(format + done), out);
}

/* Only a call that has not returned still has its arguments. */
static uint64_t find_saved_arguments(const Diagnosis *diag, const Frame *caller) {
  const Arch *arch = diag->process->arch;
  const Frame *callee = caller - 1;
  if (!arch->find_saved_arguments || caller == diag->frame || callee->cfa <= callee->sp ||
      callee->cfa != caller->sp)
    return 0;
  return arch->find_saved_arguments(
      core_view(diag->process->core, callee->sp, MIN(callee->cfa - callee->sp, 1 << 20)),
      callee->sp);
}

static bool take_agreeing(const GMatchInfo *match, void *data) {
  char **found = data;
  g_autofree char *text = g_match_info_fetch(match, 1);
  bool differs = *found && strcmp(*found, text) != 0;
  if (!*found) *found = g_steal_pointer(&text);
  if (differs) g_clear_pointer(found, g_free);
  return differs;
}

char *statement_fill_in(Diagnosis *diag, const Frame *frame, const Statement *statement) {
  g_autofree char *format = g_strstrip(g_strdup(statement->text));
  /* In an asserted expression, % is an operator. */
  if (!strchr(format, '%') || statement->is_pieces || (statement->is_assertion && statement->file))
    return g_steal_pointer(&format);
  g_autoptr(GString) pattern = g_string_new("(");
  g_autoptr(GString) text = g_string_new(NULL);
  Filling filling = {diag->process, statement,
                     statement->text_step ? 0 : find_saved_arguments(diag, frame),
                     statement->text_argument + 1, .pattern = pattern};
  fill(&filling, format, text);
  char *found = NULL;
  if (filling.has_gaps && filling.matched >= FEWEST_LETTERS && *format != '%') {
    g_string_append(pattern, ")[\\n\\x00]");
    g_string_insert(pattern, 0, "(?![^\\n\\x00]*%[a-z])");
    search_leftovers(diag, frame, pattern->str, take_agreeing, &found);
  }
  return found ? found : g_strdup(g_strstrip(text->str));
}

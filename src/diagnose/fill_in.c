/* Gives a format its values. What an argument points to may have changed since, or was never meant
 * to be printed, so run-time text is shown only where the program's own copy of it is found. */
#include "leftovers.h"
#include "statement.h"

enum { LONGEST_VALUE = 1024, FEWEST_LETTERS = 8 };

/* The groups are the flags, the width, the precision, the size and the conversion. */
#define DIRECTIVE "%([-+#0']*)(\\*|\\d*)(\\.\\*|\\.\\d*|)(hh|h|ll|l|z|j|t|L|)(.)"

typedef struct {
  Diagnosis *diag;
  const Trace *trace;
  const Part *part;
  uint64_t saved; /* where the callee has put the arguments, or 0 */
  bool guesses;   /* it takes values that are not sure to be what they were */
  int next;
  bool is_lost;     /* after a directive that may take any number of arguments */
  bool has_gaps;    /* a value is missing */
  GString *pattern; /* for the text that the format gives */
  size_t matched;
} Filling;

/* After a call that has returned, memory may have changed. */
static bool is_read_from_memory(const Trace *trace, int number, int step) {
  while (number != NO_REGISTER && (step = trace_last_writer(trace, number, step)) >= 0) {
    if (trace->steps[step]->kind != INSTRUCTION_OFFSET) return true;
    number = trace->steps[step]->source;
  }
  return false;
}

static bool take_argument(Filling *filling, uint64_t *value) {
  const Process *process = filling->diag->process;
  int index = filling->next++;
  int step = filling->part->step;
  if (filling->is_lost) return false;
  if (filling->saved && index < process->arch->argument_count)
    return !process_read_word(process, filling->saved + index * process->word_size, value);
  return step < filling->trace->count && trace_argument(filling->trace, step, index, value) &&
         (filling->guesses || !step || constant_at(filling->diag, *value) ||
          !is_read_from_memory(filling->trace, process->arch->arguments[index], step));
}

static bool append_string(Filling *filling, uint64_t address, uint64_t limit, GString *out) {
  g_autoptr(GString) text = g_string_new(NULL);
  Absence absence =
      process_read_string(filling->diag->process, address, MIN(limit, LONGEST_VALUE), text);
  if ((absence && absence != ABSENT_OVER_BUDGET) ||
      !(filling->guesses || constant_at(filling->diag, address)) ||
      !g_utf8_validate(text->str, -1, NULL))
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
  /* On some CPUs these shift the places of the arguments after them. */
  const Process *process = filling->diag->process;
  bool is_wide = strchr("fFeEgGaA", conversion)
                     ? !process->arch->vector_register_count
                     : process->word_size < sizeof value &&
                           (strstr(parts[SIZE], "ll") || strpbrk(parts[SIZE], "jqL"));
  filling->is_lost |= is_wide;
  if (strchr("mfFeEgGaA", conversion)) return false;
  filling->is_lost |= !strchr("sdiuxXp", conversion);
  if (*parts[WIDTH] == '*') filling->next++;
  bool has_limit = !strchr(parts[PRECISION], '*') || take_argument(filling, &limit);
  if (!take_argument(filling, &value) || !has_limit) return false;
  if (conversion == 's')
    return !*parts[SIZE] && append_string(filling, value, (uint32_t)limit, out);
  unsigned bits = conversion == 'p' || (*parts[SIZE] && *parts[SIZE] != 'h')
                      ? 8 * process->word_size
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
  const GRegex *directive = inspector_pattern(filling->diag->inspector, DIRECTIVE, NULL);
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
    g_string_append(out, "...");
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

typedef struct {
  const char *first; /* where it was found */
  unsigned wanted;
} Copies;

static bool count_copy(const GMatchInfo *match, void *data) {
  Copies *copies = data;
  int start = 0;
  g_match_info_fetch_pos(match, 0, &start, NULL);
  const char *place = g_match_info_get_string(match) + start;
  if (place == copies->first) return false;
  if (!copies->first) copies->first = place;
  return !--copies->wanted;
}

static char *fill_part(Filling start, const char *format, const Frame *frame) {
  g_autoptr(GString) pattern = start.pattern = g_string_new(NULL);
  g_autoptr(GString) sure = g_string_new(NULL);
  g_autoptr(GString) guess = g_string_new(NULL);
  Filling filling = start;
  fill(&filling, format, sure);
  if (!filling.has_gaps) return g_strdup(sure->str);
  g_autofree char *any = g_strdup_printf("(?![^\\n\\x00]*%%[a-z])(%s)[\\n\\x00]", pattern->str);
  filling = start;
  filling.guesses = true;
  fill(&filling, format, guess);
  /* The routine has been told that this very text is the message. */
  if (!filling.has_gaps && !start.part->step && strcmp(format, "%s") == 0)
    return g_strdup(guess->str);
  g_autofree char *escaped = g_regex_escape_string(g_strchomp(guess->str), -1);
  g_autofree char *exact = g_strconcat(escaped, "(?![[:alnum:]])", NULL);
  /* A message that is all one argument is found in that argument itself. */
  Copies copies = {.wanted = filling.matched ? 1 : 2};
  if (!filling.has_gaps && *escaped &&
      search_leftovers(start.diag, frame, exact, count_copy, &copies))
    return g_strdup(guess->str);
  char *found = NULL;
  if (filling.matched >= FEWEST_LETTERS && *format != '%')
    search_leftovers(start.diag, frame, any, take_agreeing, &found);
  return found ? found : g_strdup(sure->str);
}

char *statement_fill_in(Diagnosis *diag, const Frame *frame, const Statement *statement) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (const Part *part = statement->parts; part < statement->parts + statement->part_count;
       part++) {
    /* What several calls print is one message. */
    if (g_str_has_suffix(text->str, "\n") && *part->text != '\n')
      g_string_append(g_string_truncate(text, text->len - 1), "; ");
    g_autofree char *format = g_strchomp(g_strdup(part->text));
    g_autofree char *filled = NULL;
    if (part->is_format && strchr(format, '%'))
      filled = fill_part(
          (Filling){diag, &statement->trace, part,
                    part->step ? 0 : find_saved_arguments(diag, frame), .next = part->argument + 1},
          format, frame);
    g_string_append(g_string_append(text, filled ? filled : format), part->text + strlen(format));
  }
  return strpbrk(text->str, G_CSET_a_2_z G_CSET_A_2_Z) ? g_strdup(g_strstrip(text->str)) : NULL;
}

/* UndefinedBehaviorSanitizer does not keep its text, but its handler's frame has the record that
 * it was made from: a template with %0, %1 and so on, and then the values. */
#include "leftovers.h"
#include "statement.h"

enum { STRING, TYPE_NAME, UNSIGNED, SIGNED, REAL, POINTER };
enum { VALUE_SIZE = 32, VALUE_OFFSET = 16, LONGEST_NAME = 200 };

static bool append_value(const Process *process, uint64_t value, GString *out) {
  uint64_t kind = process_uint_or_zero(process, value, 4);
  uint64_t word = process_word_or_zero(process, value + VALUE_OFFSET);
  uint64_t high = process_word_or_zero(process, value + VALUE_OFFSET + sizeof word);
  switch (kind) {
    case STRING:
    case TYPE_NAME:
      return process_module_at(process, word) &&
             !process_read_string(process, word, LONGEST_NAME, out);
    case UNSIGNED: g_string_append_printf(out, "%" G_GUINT64_FORMAT, word); return !high;
    case SIGNED:
      g_string_append_printf(out, "%" G_GINT64_FORMAT, (int64_t)word);
      return (int64_t)high == (int64_t)word >> 63;
    case POINTER: g_string_append_printf(out, "0x%012" G_GINT64_MODIFIER "x", word); return true;
    default: return false;
  }
}

static char *expand(const Process *process, const char *template, uint64_t values) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (const char *at = template; *at; at++) {
    if (*at != '%')
      g_string_append_c(text, *at);
    else if (!g_ascii_isdigit(*++at) ||
             !append_value(process, values + (uint64_t)(*at - '0') * VALUE_SIZE, text))
      return NULL;
  }
  return g_strdup(text->str);
}

static bool take_first(const GMatchInfo *match, void *text) {
  *(char **)text = g_match_info_fetch(match, 1);
  return true;
}

char *read_behavior_message(Diagnosis *diag, const Frame *entry) {
  const Process *process = diag->process;
  g_autofree char *found = NULL;
  if (search_leftovers(diag, entry, "runtime error: ([^\\x00-\\x1f]+)[\\n\\x00]", take_first,
                       &found))
    return g_steal_pointer(&found);
  for (uint64_t at = diag->frame->sp; at < entry->cfa && process->word_size == sizeof at;
       at += sizeof at) {
    uint64_t word = process_word_or_zero(process, at);
    const char *template =
        process_module_at(process, word) == entry->site->module ? constant_at(diag, word) : NULL;
    g_autofree char *text =
        template && text_matches(diag, "%\\d(?![\\w.])", template)
            ? expand(process, template, (at + VALUE_OFFSET) & -(uint64_t)VALUE_OFFSET)
            : NULL;
    /* Of two different texts, one is only a note on the error, and nothing says which. */
    if (text && found && strcmp(text, found) != 0) return NULL;
    if (!found) found = g_steal_pointer(&text);
  }
  return g_steal_pointer(&found);
}

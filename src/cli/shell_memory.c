/* x, disassemble and find. */
#include "coreinspect/image/search.h"
#include "coreinspect/value/container.h"
#include "shell_commands.h"

/* What follows a slash, as in "/4gx", or in "/b /2". */
typedef struct {
  bool has_count;
  int64_t count;
  char letters[8];
  unsigned unit;
} Slash;

static bool take_slash(const char **text, const char *letters, bool has_units, Slash *slash,
                       GError **error) {
  static const char units[] = "bhwg";
  *slash = (Slash){0};
  for (; **text == '/'; *text += strspn(*text, " \t")) {
    for (++*text; g_ascii_isalnum(**text) || (**text == '-' && (*text)[-1] == '/');) {
      const char *at = (*text)++;
      const char *unit = has_units ? strchr(units, *at) : NULL;
      if (has_units && (g_ascii_isdigit(*at) || *at == '-')) {
        slash->has_count = true;
        slash->count =
            g_ascii_isdigit(at[*at == '-']) ? g_ascii_strtoll(at, (char **)text, 10) : -1;
      } else if (unit) {
        slash->unit = 1U << (unit - units);
      } else if (strchr(letters, *at)) {
        g_strlcat(slash->letters, (char[]){*at, '\0'}, sizeof slash->letters);
      } else {
        return fail(error, "there is no /%c here; see `help`", *at);
      }
    }
  }
  return true;
}

static const Process *process_of(const Shell *shell) {
  return inspector_process(analysis_inspector(shell->analysis));
}

static uint64_t selected_pc(const Shell *shell) {
  const Frame *frame = focus_frame(shell->focus).position.frame;
  return frame ? frame->pc : 0;
}

static Range function_at(const Shell *shell, uint64_t address) {
  Module *module = process_module_at(process_of(shell), address);
  return module ? module_function_range(module, address) : (Range){0, 0};
}

/* Instructions can only be read forwards, so this starts from their function's first. */
static bool step_back(Shell *shell, CodeQuestion *question, GError **error) {
  uint64_t end = question->range.start;
  g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
  uint64_t at = function_at(shell, end - 1).start;
  CodeReader *code = inspector_code(analysis_inspector(shell->analysis));
  for (Instruction next; at && at < end && code_decode(code, at, &next); at += next.length)
    g_array_append_val(starts, at);
  if (at != end || !starts->len)
    return fail(error, "no known function has an instruction that ends at this address");
  question->most = MIN(question->most, starts->len);
  question->range.start = g_array_index(starts, uint64_t, starts->len - question->most);
  return true;
}

static bool examine_code(Shell *shell, MemoryCursor *cursor, int64_t count, GError **error) {
  CodeQuestion question = {
      {arch_instruction_address(process_of(shell)->arch, cursor->address), UINT64_MAX},
      ABS(count),
      .pc = selected_pc(shell)};
  if (count < 0 && !step_back(shell, &question, error)) return false;
  cursor->address = question.range.start;
  shell_show_table(shell, reporter_code(shell->reporter, &question, &shell->state.is_incomplete));
  if (count > 0) cursor->address = question.range.start;
  return true;
}

/* As in gdb, the format and the unit are the last ones unless the format has a unit of its own. */
static void choose_format(const Shell *shell, const Slash *slash, MemoryCursor *cursor) {
  if (*slash->letters) cursor->letter = slash->letters[strlen(slash->letters) - 1];
  if (cursor->letter == 'a' && !slash->unit)
    cursor->unit = process_of(shell)->word_size;
  else if (slash->unit)
    cursor->unit = slash->unit;
  else if (cursor->letter == 'c' || cursor->letter == 's')
    cursor->unit = 1;
  else if (cursor->letter == 'f' && cursor->unit < sizeof(float))
    cursor->unit = sizeof(double);
}

bool run_examine(Shell *shell, const char *argument, GError **error) {
  Slash slash;
  if (!take_slash(&argument, "xzotducafsi", true, &slash, error)) return false;
  MemoryCursor cursor = shell->state.memory;
  choose_format(shell, &slash, &cursor);
  int64_t count = slash.has_count ? slash.count : *argument ? 1 : shell->state.examined;
  if (count > MOST_EXAMINED || count < -MOST_EXAMINED)
    return fail(error, "x shows %d units at the most", MOST_EXAMINED);
  if (cursor.letter == 's' && (count < 0 || cursor.unit != 1))
    return fail(error,
                "x/s reads bytes, and only forwards; for wide text, print a wchar_t pointer");
  if (!*argument && !shell->state.examined)
    return fail(error, "write x/NFU ADDRESS, as in x/4gx $sp");
  if (*argument && !shell_evaluate_address(shell, argument, &cursor.address, error)) return false;
  if (cursor.letter != 'i')
    shell_show_table(shell,
                     reporter_memory(shell->reporter, &cursor, count, &shell->state.is_incomplete));
  else if (!examine_code(shell, &cursor, count, error))
    return false;
  shell->state.memory = cursor;
  shell->state.examined = count ? count : 1;
  return true;
}

/* "FROM, TO" or "FROM, +LENGTH". `past` is 1 if the range includes TO. */
static bool evaluate_range(Shell *shell, const GPtrArray *operands, unsigned past, Range *range,
                           GError **error) {
  const char *end = operands->pdata[1];
  bool is_length = *end == '+';
  if (!shell_evaluate_address(shell, operands->pdata[0], &range->start, error) ||
      !shell_evaluate_address(shell, end + is_length, &range->end, error))
    return false;
  if (__builtin_add_overflow(range->end, is_length ? range->start : past, &range->end))
    range->end = UINT64_MAX;
  range->end = MIN(range->end, UINT64_MAX - 1);
  return range->start < range->end ||
         fail(error, "this range is empty: it must end after it starts");
}

bool run_disassemble(Shell *shell, const char *argument, GError **error) {
  Slash slash;
  if (!take_slash(&argument, "rsm", false, &slash, error)) return false;
  g_autoptr(GPtrArray) operands = split_operands(argument);
  CodeQuestion question = {.most = MOST_INSTRUCTIONS,
                           selected_pc(shell),
                           strchr(slash.letters, 'r'),
                           strpbrk(slash.letters, "sm")};
  const Frame *frame = focus_frame(shell->focus).position.frame;
  uint64_t address = frame ? frame->site->address : 0;
  if (operands->len > 2) return fail(error, "write disassemble FUNCTION, or disassemble FROM, TO");
  if (operands->len == 2 && !evaluate_range(shell, operands, 0, &question.range, error))
    return false;
  if (operands->len == 1 && !shell_evaluate_address(shell, argument, &address, error)) return false;
  if (operands->len < 2) question.range = function_at(shell, address);
  if (!question.range.end)
    return fail(error,
                "no function is known at 0x%" G_GINT64_MODIFIER
                "x; give a range, as in `disassemble $pc, +64`",
                address);
  question.range.start = arch_instruction_address(process_of(shell)->arch, question.range.start);
  return shell_show_table(shell,
                          reporter_code(shell->reporter, &question, &shell->state.is_incomplete));
}

/* As in gdb, a value has the size of its type unless a unit is given, and a string has its NUL. */
static bool append_pattern(Shell *shell, const char *expression, unsigned unit, GString *pattern,
                           GError **error) {
  enum { LONGEST = 4096 };
  Inspector *inspector = analysis_inspector(shell->analysis);
  g_auto(Answer) answer;
  if (!shell_evaluate(shell, ANSWER_VALUE, expression, &answer)) return false;
  Value value = value_referent(inspector, answer.value);
  if (value.form == VALUE_TEXT && !value.absence)
    return g_string_append_len(pattern, value.text, (gssize)value.size + 1);
  uint64_t number = 0;
  if (unit && !value_integer(inspector, value, &number))
    value = value_from_integer(inspector,
                               type_integer(inspector_debug_info(inspector), unit, false), number);
  uint8_t bytes[LONGEST];
  uint64_t size = value.type ? type_size(value.type) : 0;
  if (!value.absence && (!size || size > LONGEST))
    return fail(error, "%s must be a string, or a value of up to %d bytes", expression, LONGEST);
  Absence absence = value_read(inspector, value, 0, bytes, size);
  return absence ? fail_for_absence(expression, absence, error)
                 : !!g_string_append_len(pattern, (char *)bytes, (gssize)size);
}

bool run_find(Shell *shell, const char *argument, GError **error) {
  Slash slash;
  if (!take_slash(&argument, "", true, &slash, error)) return false;
  if (slash.has_count && (slash.count < 1 || slash.count > MOST_EXAMINED))
    return fail(error, "find lists from 1 to %d places", MOST_EXAMINED);
  g_autoptr(GPtrArray) operands = split_operands(argument);
  if (operands->len < 3)
    return fail(error, "write find FROM, TO, VALUE or find FROM, +LENGTH, VALUE");
  Range range;
  if (!evaluate_range(shell, operands, 1, &range, error)) return false;
  g_autoptr(GString) pattern = g_string_new(NULL);
  for (guint i = 2; i < operands->len; i++)
    if (!append_pattern(shell, operands->pdata[i], slash.unit, pattern, error)) return false;
  guint most = slash.has_count ? slash.count : MOST_FOUND;
  g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(uint64_t));
  uint64_t unread = process_search(process_of(shell), range, bytes_of_string(pattern), most, found);
  shell->state.is_incomplete |= unread || (!slash.has_count && found->len == most);
  Inspector *inspector = analysis_inspector(shell->analysis);
  notebook_set(&shell->notebook, "numfound", value_from_size(inspector, found->len));
  if (found->len)
    notebook_set(
        &shell->notebook, "_",
        value_from_integer(inspector,
                           type_pointer_to(type_builtin(inspector_debug_info(inspector), "void")),
                           g_array_index(found, uint64_t, found->len - 1)));
  return shell_show_table(shell, reporter_matches(shell->reporter, found, most, unread));
}

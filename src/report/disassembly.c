/* Instructions, with the symbols that they name and the source lines that they come from. */
#include "coreinspect/base/text.h"
#include "coreinspect/debuginfo/demangle.h"
#include "coreinspect/value/naming.h"
#include "table.h"

static void append_target(Reporter *reporter, const Instruction *instruction, GString *text) {
  CodeReader *code = inspector_code(reporter->inspector);
  const MemoryOperand *operand = instruction->memory;
  uint64_t branch = instruction->call_target | instruction->branch_target;
  uint64_t target = branch;
  if (!branch && instruction->memory_count && !operand->is_thread_relative &&
      !memory_operand_address(operand, &(Registers){0}, 0, &target))
    return;
  if (!target && instruction->kind == INSTRUCTION_OFFSET && instruction->source == NO_REGISTER)
    target = instruction->constant;
  size_t length = text->len;
  address_append_symbol(reporter->inspector, target, text);
  if (text->len > length ||
      (instruction->kind != INSTRUCTION_CALL && instruction->kind != INSTRUCTION_JUMP))
    return;
  /* The linker's stubs and slots have no symbols. */
  uint64_t destination = code_destination(code, instruction);
  g_autofree char *name = demangle_symbol(code_symbol_name(code, destination));
  if (*name) g_string_append_printf(text, " <%s@%s>", name, branch ? "plt" : "got");
}

static char *bytes_text(const Process *process, const Instruction *instruction) {
  GString *text = g_string_new(NULL);
  uint8_t byte = 0;
  for (unsigned i = 0;
       i < instruction->length && !process_read(process, instruction->address + i, &byte, 1); i++)
    g_string_append_printf(text, i ? " %02x" : "%02x", byte);
  return g_string_free(text, FALSE);
}

typedef struct {
  const SourceFrame *last;
  GHashTable *verdicts; /* whether its file fits, by the function's name */
} LineTracker;

static void add_source_line(Reporter *reporter, json_t *table, uint64_t address,
                            LineTracker *tracker) {
  DebugInfo *info = inspector_debug_info(reporter->inspector);
  const SourceFrame *source = debug_info_describe(info, debug_info_site(info, address))->frames;
  const SourceFrame *last = tracker->last;
  if (!source->file || !source->line ||
      (last && last->line == source->line && !strcmp(last->file, source->file)))
    return;
  tracker->last = source;
  g_autofree char *key = g_strconcat(source->file, ":", source->function, NULL);
  void *fits = NULL;
  if (!g_hash_table_lookup_extended(tracker->verdicts, key, NULL, &fits)) {
    fits = analysis_check_source(reporter->analysis, source, NULL, NULL) ? tracker : NULL;
    g_hash_table_insert(tracker->verdicts, g_steal_pointer(&key), fits);
  }
  g_autoptr(json_t) listing =
      fits ? reporter_listing(reporter, source->file, (Range){source->line, source->line + 1}, 0)
           : NULL;
  const char *text = text_at(json_array_get(json_object_get(listing, "lines"), 0), "text");
  table_add_line(reporter, table, "%s:%u%s%s", path_basename(source->file), source->line,
                 *text ? "  " : "", text + strspn(text, " "));
}

static char *explain_stop(Reporter *reporter, uint64_t address) {
  Absence absence = process_read(reporter->process, address, &(uint8_t){0}, 1);
  if (absence) return absence_text(absence_code(absence));
  return g_strdup(code_lacks_decoder(inspector_code(reporter->inspector))
                      ? "<this CPU's instructions need the Capstone library>"
                  : process_is_executable(reporter->process, address)
                      ? "<not an instruction that is known>"
                      : "<not executable>");
}

/* A range has each function's name on a line of its own, and offsets beside the addresses. */
static char *label_instruction(Reporter *reporter, json_t *table, const CodeQuestion *question,
                               bool is_first) {
  uint64_t address = question->range.start;
  GString *label = g_string_append(g_string_new(address == question->pc ? "=> " : "   "),
                                   hex_digits(address).text);
  Symbol symbol;
  if (question->range.end == UINT64_MAX) {
    address_append_symbol(reporter->inspector, address, label);
  } else if (address_find_symbol(reporter->inspector, address, &symbol)) {
    g_autofree char *function = address_label(reporter, symbol.address);
    if (is_first || address == symbol.address) table_add_line(reporter, table, "%s:", function);
    g_string_append_printf(label, " <+%" G_GUINT64_FORMAT ">", address - symbol.address);
  }
  return g_string_free(g_string_append_c(label, ':'), FALSE);
}

json_t *reporter_code(Reporter *reporter, CodeQuestion *question, bool *is_incomplete) {
  CodeReader *code = inspector_code(reporter->inspector);
  json_t *table = table_create(false);
  g_autoptr(GHashTable) verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  LineTracker tracker = {NULL, verdicts};
  Range *range = &question->range;
  for (uint64_t count = 0; count < question->most && range->start < range->end; count++) {
    g_autofree char *label = label_instruction(reporter, table, question, count == 0);
    if (question->with_source) add_source_line(reporter, table, range->start, &tracker);
    Instruction instruction;
    if (!code_decode(code, range->start, &instruction)) {
      g_autofree char *reason = explain_stop(reporter, range->start);
      TABLE_ADD(reporter, table, label, reason);
      *is_incomplete = true;
      return table;
    }
    g_autofree char *bytes = bytes_text(reporter->process, &instruction);
    g_autofree char *spelled =
        code_is_data(code, range->start) ? NULL : code_spell(code, range->start);
    g_autoptr(GString) text = g_string_new(spelled);
    if (!spelled) g_string_printf(text, "<bytes %s>", bytes);
    append_target(reporter, &instruction, text);
    TABLE_ADD(reporter, table, label, question->with_bytes ? bytes : NULL, text->str);
    range->start += instruction.length;
  }
  if (range->end == UINT64_MAX || range->start >= range->end) return table;
  table_add_line(reporter, table, "... the rest, from %s, is over the limit",
                 hex_digits(range->start).text);
  *is_incomplete = true;
  return table;
}

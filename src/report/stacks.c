/* Threads, frames, variables and registers, as the shell lists them. */
#include "coreinspect/analysis/folds.h"
#include "coreinspect/base/text.h"
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/value/machine.h"
#include "table.h"

/* A longer stack is folded, or with its locals cut, unless a count is given. */
enum { LONGEST_PLAIN = 200, MOST_FRAMES = 100000 };

json_t *reporter_frames(Reporter *reporter, const LogicalThread *thread,
                        BacktraceQuestion question) {
  g_autoptr(GArray) displayed = thread->is_woven && !question.is_native
                                    ? analysis_displayed_frames(reporter->analysis, thread)
                                    : NULL;
  FrameList list =
      displayed ? (FrameList){thread->list.stack, displayed} : native_frames(thread->list.stack);
  uint32_t length = frame_list_length(list);
  reporter->labels_frames = true;
  json_t *entry = NULL;
  if (!question.count && !question.with_locals && !question.is_native && length > LONGEST_PLAIN) {
    entry = build_thread(reporter, &(ListedThread){thread, .leads_group = true});
  } else {
    uint32_t count =
        MIN(question.count ? MIN(ABS(question.count), MOST_FRAMES) : LONGEST_PLAIN, length);
    uint32_t first = question.count < 0 ? length - count : 0;
    json_t *frames = json_array();
    for (uint32_t i = first; i < first + count; i++)
      json_array_append_new(frames, build_frame(reporter, list, i, question.with_locals));
    entry = json_pack("{so ss sI}", "frames", frames, "end", "outermost", "more_frames",
                      (json_int_t)(length - first - count));
    if (first + count == length) put_stack_end(reporter, entry, thread);
  }
  reporter->labels_frames = false;
  return entry;
}

/* Where the thread is in the user's own code, in whichever language that is. The caller frees
 * both texts, which are NULL if it has no frames. */
static char *place_of_thread(Reporter *reporter, const LogicalThread *thread, char **function) {
  const Classifier *classifier = &analysis_facts(reporter->analysis)->classifier;
  FrameList list = thread->list;
  uint32_t index = list.frames ? runtime_blame(classifier, list) : UINT32_MAX;
  if (index == UINT32_MAX && !list.stack) return NULL;
  const Cause *cause = analysis_cause(reporter->analysis);
  Position position = index != UINT32_MAX
                          ? frame_list_at(list, index).position
                          : position_at(list.stack, cause->thread == thread
                                                        ? cause->blamed
                                                        : stack_blame(classifier, list.stack, 0));
  const SourceFrame *source = position.source;
  const Module *module = position.frame ? position.frame->site->module : NULL;
  const char *name = source->function ? source->function : "??";
  g_autofree char *plain = strchr(name, ':') ? name_without_arguments(name) : g_strdup(name);
  GString *shown = g_string_new(plain);
  g_string_replace(shown, "(anonymous namespace)::", "", 0);
  *function = g_string_free(shown, FALSE);
  return source->file ? g_strdup_printf("%s:%u", path_basename(source->file), source->line)
                      : g_strdup(module ? module->name : "");
}

json_t *reporter_thread_table(Reporter *reporter, const GPtrArray *listed,
                              const LogicalThread *selected) {
  bool has_numbers = analysis_numbers_threads(reporter->analysis);
  json_t *table = table_create(true);
  TABLE_ADD(reporter, table, " ", has_numbers ? "Id" : NULL, "TID", "Name", "Function", "Place",
            "Waits for");
  FOR_EACH_POINTER (const ListedThread, entry, listed) {
    const LogicalThread *thread = entry->thread;
    g_autoptr(json_t) named = json_object();
    if (!thread->kind) put_thread_name(reporter, named, thread->list.stack);
    g_autofree char *function = NULL;
    g_autofree char *place = place_of_thread(reporter, thread, &function);
    g_autofree char *wait = entry->wait
                                ? wait_describe(analysis_facts(reporter->analysis), entry->wait)
                                : g_strdup(thread->state ? thread->state : "");
    g_autofree char *state =
        g_strconcat(wait, entry->wait && entry->wait->is_owner_inferred ? " (inferred)" : "", NULL);
    TABLE_ADD(reporter, table, thread == selected ? "*" : " ",
              !has_numbers   ? NULL
              : thread->kind ? ""
                             : decimal_digits(thread->list.stack->thread->number).text,
              decimal_digits(thread->id).text, thread->kind ? thread->kind : text_at(named, "name"),
              function ? function : "", place ? place : "", state);
  }
  return table;
}

bool reporter_thread_matches(Reporter *reporter, const LogicalThread *thread,
                             const GRegex *pattern) {
  g_autoptr(json_t) named = json_object();
  if (!thread->kind) put_thread_name(reporter, named, thread->list.stack);
  return g_regex_match(pattern, decimal_digits(thread->id).text, 0, NULL) ||
         g_regex_match(pattern, thread->kind ? thread->kind : text_at(named, "name"), 0, NULL);
}

static void add_address(Reporter *reporter, json_t *table, const char *name, uint64_t address) {
  g_autofree char *label = address_label(reporter, address);
  TABLE_ADD(reporter, table, name, label);
}

json_t *reporter_frame_table(Reporter *reporter, Focus focus) {
  LogicalFrame logical = focus_frame(focus);
  const Frame *frame = logical.position.frame;
  json_t *table = table_create(false);
  if (!frame) return table;
  const Stack *stack = logical.position.stack;
  const Frame *caller = frame == stack_frame(stack, stack->frames->len - 1) ? NULL : frame + 1;
  const SourceFrame *outermost = site_outermost(frame->site);
  if (logical.position.source != outermost)
    TABLE_ADD(reporter, table, logical.runtime ? "Run by" : "Inlined into",
              outermost->function ? outermost->function : "??");
  add_address(reporter, table, "pc", frame->pc);
  if (frame->found_by != FOUND_BY_TAIL_CALL) {
    TABLE_ADD(reporter, table, "Stack pointer", hex_digits(frame->sp).text);
    TABLE_ADD(reporter, table, "Frame at",
              frame->cfa ? hex_digits(frame->cfa).text : "<no unwind information>");
  }
  while (caller && caller->found_by == FOUND_BY_TAIL_CALL &&
         caller != stack_frame(stack, stack->frames->len - 1))
    caller++;
  if (caller && caller->found_by != FOUND_BY_SCAN)
    add_address(reporter, table, "Returns to", caller->pc);
  if (frame->site->module) TABLE_ADD(reporter, table, "Module", frame->site->module->path);
  TABLE_ADD(reporter, table, "Found by", found_by_name(frame->found_by));
  return table;
}

json_t *reporter_variables(Reporter *reporter, Focus focus, VariableSet set, FormatOptions format) {
  LogicalFrame frame = focus_frame(focus);
  g_auto(SearchScope) scope G_GNUC_UNUSED =
      search_everywhere(inspector_debug_info(reporter->inspector));
  if (frame.runtime) return frame.runtime->language->locals ? build_locals(reporter, frame) : NULL;
  if (!frame.position.source->scope) return NULL;
  format.is_for_report = true;
  json_t *list = json_array();
  FOR_EACH_VARIABLE (variable, frame.position.source->scope, set) {
    json_t *entry = json_pack("{so}", "name", reporter_name(reporter, variable_name(variable)));
    put_value(reporter, entry, value_of_variable(reporter->inspector, frame.position, variable),
              &format);
    json_array_append_new(list, entry);
  }
  return list;
}

json_t *reporter_register_table(Reporter *reporter, Focus focus, const GPtrArray *registers) {
  json_t *table = table_create(false);
  FOR_EACH_POINTER (const NamedRegister, named, registers) {
    Value value = value_of_register(reporter->inspector, focus_frame(focus).position, named);
    g_autoptr(GString) bits = g_string_new(NULL);
    g_autoptr(GString) meaning = g_string_new(NULL);
    bool is_vector = named->kind == REGISTER_VECTOR || named->kind == REGISTER_NEON;
    /* Of a vector's many views, one is enough to see its bits. */
    Value shown =
        is_vector
            ? value_part(
                  value, 0,
                  type_array_of(type_integer(inspector_debug_info(reporter->inspector), 8, false),
                                named->size / 8))
            : value;
    FormatOptions options = {LIMITS_FOR_PRINT, .letter = is_vector ? 'z' : 'x'};
    if (!append_value(reporter, shown, &options, bits) && !is_vector) {
      options.letter = named->kind == REGISTER_POINTER ? 'a' : '\0';
      append_value(reporter, value, &options, meaning);
    }
    TABLE_ADD(reporter, table, named->name, bits->str, meaning->len ? meaning->str : NULL);
  }
  return table;
}

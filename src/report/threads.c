#include "coreinspect/analysis/outlines.h"
#include "reporter.h"

json_t *build_registers(Reporter *reporter, const Registers *registers) {
  const Arch *arch = reporter->process->arch;
  json_t *entry = json_object();
  for (unsigned i = 0; i < arch->register_count; i++)
    if (registers_has(registers, i))
      put(entry, arch->register_names[i], json_hex(registers->value[i]));
  return entry;
}

static json_t *build_wait(Reporter *reporter, const Wait *wait) {
  g_autofree char *text = wait_describe(analysis_facts(reporter->analysis), wait);
  json_t *entry = json_pack("{ss so so}", "kind", wait_kind_name(wait->kind), "text",
                            reporter_text(reporter, text), "system_call",
                            reporter_name(reporter, wait->system_call));
  if (wait->object && !wait->is_approximate)
    put(entry, "address", reporter_address(reporter, wait->object));
  if (wait->owner && reporter_may_show_number(reporter, (uint32_t)wait->owner))
    put(entry, "owner", json_integer(wait->owner));
  if (wait->is_owner_inferred) put(entry, "inferred", json_true());
  return entry;
}

void put_thread_name(Reporter *reporter, json_t *entry, const Stack *stack) {
  /* A thread that was given no name has the program's. */
  const char *given = stack->thread->name;
  if (given && *given && g_strcmp0(given, reporter->process->core->command) != 0)
    put(entry, "name", reporter_text(reporter, given));
  FOR_EACH_POINTER (const Runtime, runtime, analysis_facts(reporter->analysis)->runtimes) {
    const Language *language = runtime->language;
    g_autofree char *name =
        language->thread_name ? language->thread_name(runtime->state, stack) : NULL;
    if (name) put(entry, "name", reporter_text(reporter, name));
  }
}

void put_stack_end(Reporter *reporter, json_t *entry, const LogicalThread *thread) {
  const Stack *stack = thread->list.stack;
  StackEnd end = stack ? stack->end : thread->end ? END_NOT_DUMPED : END_OUTERMOST;
  put(entry, "end", json_string_nocheck(stack_end_name(end)));
  if (end == END_BAD_RETURN_ADDRESS)
    put(entry, "bad_return_address", reporter_address(reporter, stack->bad_return_address));
}

static json_t *describe_thread(Reporter *reporter, const ListedThread *listed, bool has_frames) {
  const LogicalThread *thread = listed->thread;
  const Stack *stack = thread->list.stack;
  const Classifier *classifier = &analysis_facts(reporter->analysis)->classifier;
  json_t *entry = json_object();
  put(entry, "tid", json_integer(thread->id));
  if (thread->kind) put(entry, "kind", reporter_name(reporter, thread->kind));
  if (thread->count) put(entry, "count", json_integer((json_int_t)thread->count));
  if (thread->state) put(entry, "state", reporter_text(reporter, thread->state));
  if (thread->creator) put(entry, "started_by", build_runtime_place(reporter, thread->creator));
  if (!thread->kind) put_thread_name(reporter, entry, stack);
  put(entry, "group", json_integer(listed->group));
  put_stack_end(reporter, entry, thread);
  if (listed->wait) put(entry, "wait", build_wait(reporter, listed->wait));
  if (has_frames && stack) put(entry, "own_frame", json_integer(stack_blame(classifier, stack, 0)));
  put(entry, "frame_count", json_integer(frame_list_length(native_frames(stack))));
  if (!thread->kind && reporter_may_show(reporter, PRIVATE_REGISTERS))
    put(entry, "registers", build_registers(reporter, &stack->thread->cpu.registers));
  if (has_frames) put_frames(reporter, entry, thread);
  return entry;
}

json_t *build_thread(Reporter *reporter, const ListedThread *listed) {
  return describe_thread(reporter, listed, true);
}

static json_t *build_outline(Reporter *reporter, const Outline *outline) {
  json_t *frames = json_array();
  FOR_EACH_ELEMENT (const OutlineFrame, each, outline->frames) {
    Position position = each->frame.position;
    const Runtime *runtime = each->frame.runtime;
    const char *language = runtime ? runtime->language->name : position.source->language;
    json_t *entry = build_runtime_place(reporter, position.source);
    json_object_del(entry, "column");
    if (language) put(entry, "language", reporter_name(reporter, language));
    if (!runtime && !position.source->function) put_address(reporter, entry, position.frame);
    put(entry, "own", json_boolean(each->is_own));
    json_array_append_new(frames, entry);
  }
  return json_pack("{so sb}", "frames", frames, "depth_varies", outline->depth_varies);
}

void put_threads(Reporter *reporter, json_t *report) {
  const GArray *threads = analysis_threads(reporter->analysis);
  const Outlines *outlines = analysis_outlines(reporter->analysis);
  bool wants_all = reporter->options->no_fold || !reporter->style.only_what_is_displayed;
  g_autofree bool *is_displayed = g_new0(bool, threads->len);
  json_t *entries = json_array();
  if (threads->len > 1) reporter->shared_frames = shared_frames_create();
  for (guint i = 0; i < threads->len; i++) {
    const ListedThread *listed = &g_array_index(threads, ListedThread, i);
    int outline = outlines->of_thread[i];
    /* Text has the frames of the first thread of each group that is not idle. */
    bool is_first = outline == NO_OUTLINE && !is_displayed[listed->group];
    is_displayed[listed->group] |= is_first;
    reporter->omits_arguments = !wants_all && !is_first;
    json_t *entry = describe_thread(reporter, listed, wants_all || is_first || listed->leads_group);
    if (outline != NO_OUTLINE) put(entry, "outline", json_integer(outline));
    json_array_append_new(entries, entry);
  }
  reporter->omits_arguments = false;
  g_clear_pointer(&reporter->shared_frames, g_hash_table_unref);
  put(report, "threads", entries);
  entries = json_array();
  FOR_EACH_ELEMENT (const Outline, outline, outlines->all)
    json_array_append_new(entries, build_outline(reporter, outline));
  put(report, "outlines", entries);
}

#include "coreinspect/base/text.h"
#include "coreinspect/diagnose/python_blame.h"
#include "coreinspect/diagnose/signature.h"
#include "coreinspect/runtime/opencl.h"
#include "python.h"
#include "source.h"

enum { LONGEST_MESSAGE = 200, LINES_BEFORE = 2, LINES_AFTER = 1 };

/* A message gets what is left of the title's line, but never so little that it says nothing. */
enum { TITLE_WIDTH = 100, SHORTEST_IN_TITLE = 30 };

static bool may_show_number(void *builder, uint64_t number) {
  return builder_may_show_number(builder, number);
}

Facts builder_facts(Builder *builder) {
  return (Facts){builder->inspector, builder->frameworks, builder->python,
                 builder->stacks,    may_show_number,     builder};
}

/* One line, of at most so many characters; cut between words, unless that loses half of it. */
static char *cap(const char *text, glong limit) {
  static const char more[] = "...";
  size_t length = strcspn(text, "\r\n");
  g_autoptr(GString) line = g_string_new(NULL);
  text_append_escaped(line, text, length, 0);
  if (text[length + strspn(text + length, "\r\n")]) g_string_append(line, more);
  if (g_utf8_strlen(line->str, -1) <= limit) return g_strdup(line->str);
  gssize kept = g_utf8_offset_to_pointer(line->str, limit - (glong)strlen(more)) - line->str;
  const char *space = g_strrstr_len(line->str, kept + 1, " ");
  if (space && space - line->str > kept / 2) kept = space - line->str;
  const char *mark = g_strrstr_len(line->str, kept + (gssize)strlen(HIDDEN_MARK) - 1, HIDDEN_MARK);
  if (mark && mark + strlen(HIDDEN_MARK) > line->str + kept) kept = mark - line->str;
  return g_strconcat(g_string_truncate(line, kept)->str, more, NULL);
}

TextKind message_kind(const char *crash_kind) {
  return strcmp(crash_kind, "assertion") == 0 ? TEXT_CODE : TEXT_PROSE;
}

/* Masked before it is cut, since half a credential is harder to recognise. */
static char *mask_message(Builder *builder, const char *message) {
  if (!message || !builder_may_show(builder, PRIVATE_MESSAGES)) return NULL;
  char *masked = masker_apply(builder_masker(builder), message, message_kind(builder->cause->kind));
  return masked ? masked : g_strdup(message);
}

void summary_append_message(GString *summary, const char *program, const char *message) {
  glong taken = (glong)(strlen(program) + strlen(" crashed: ") + summary->len + strlen(": "));
  g_autofree char *brief = cap(message, MAX(TITLE_WIDTH - taken, SHORTEST_IN_TITLE));
  if (*brief) g_string_append_printf(summary, ": %s", brief);
}

static char *summarize(const Cause *cause, const PythonSite *script, const char *message) {
  Position blamed = position_at(cause->stack, cause->blamed);
  const SourceFrame *source = blamed.source;
  const Module *module = blamed.frame->site->module;
  GString *text = g_string_new(cause->headline->str);
  g_autofree char *kernel = opencl_running_kernel(cause->stack);
  if (kernel) {
    g_string_append_printf(text, " in the OpenCL kernel %s", kernel);
  } else if (source->function) {
    g_autofree char *name = signature_name(source->function);
    g_string_append_printf(text, " in %s", name);
    const Site *site = blamed.frame->site;
    if (site->twin_count && source == site_outermost(site))
      g_string_append(text, " or a function with the same code");
  } else if (module && !cause->file) {
    g_string_append_printf(text, " in %s+0x%" G_GINT64_MODIFIER "x", module->name,
                           blamed.frame->pc - module->bias);
  }
  if (source->file && source->line)
    g_string_append_printf(text, " (%s:%u)", path_basename(source->file), source->line);
  else if (cause->file)
    g_string_append_printf(text, " (%s:%u)", path_basename(cause->file), cause->line);
  g_autofree char *caller = script ? python_site_text(script) : NULL;
  if (caller) g_string_append_printf(text, ", called from %s", caller);
  if (message) summary_append_message(text, process_name(cause->stack->process), message);
  return g_string_free(text, FALSE);
}

static json_t *build_signal(int number) {
  g_autofree char *name = number ? signal_name(number) : NULL;
  return name ? json_string(name) : json_null();
}

static json_t *build_evidence(Builder *builder) {
  const GArray *all = builder->cause->evidence;
  json_t *entries = json_array();
  for (guint i = 0; i < all->len; i++) {
    const Evidence *evidence = &g_array_index(all, Evidence, i);
    json_array_append_new(
        entries, json_pack("{so sb}", "text", builder_text(builder, evidence->text), "inferred",
                           evidence->is_inferred));
  }
  return entries;
}

static json_t *build_cycles(Builder *builder) {
  json_t *cycles = json_array();
  for (guint i = 0; i < builder->cause->cycles->len; i++) {
    const GArray *cycle = builder->cause->cycles->pdata[i];
    json_t *tids = json_array();
    for (guint j = 0; j < cycle->len; j++)
      json_array_append_new(
          tids,
          json_integer(
              ((const Stack *)builder->stacks->pdata[g_array_index(cycle, int, j)])->thread->tid));
    json_array_append_new(cycles, tids);
  }
  return cycles;
}

static json_t *build_blame(Builder *builder) {
  const Cause *cause = builder->cause;
  const SourceFrame *source = position_at(cause->stack, cause->blamed).source;
  json_t *blame = json_pack(
      "{si sI so so so}", "tid", cause->stack->thread->tid, "frame", (json_int_t)cause->blamed,
      "function", builder_name(builder, source->function), "file",
      builder_name(builder, source->file), "line", json_count_or_null(source->line));
  int64_t column = (int64_t)source->column - 1;
  SourceSpan span = {(char *)source->file,     source->line,      column, source->line,
                     .end_column = column + 1, .is_checked = true};
  if (span.file && span.line && builder->options->source_dirs && source_fits(builder, source))
    put(blame, "source", build_source(builder, &span, LINES_BEFORE, LINES_AFTER));
  return blame;
}

json_t *build_crash(Builder *builder) {
  const Cause *cause = builder->cause;
  g_autofree char *message = mask_message(builder, cause->message);
  g_autofree char *asserted = message && strcmp(cause->kind, "assertion") == 0
                                  ? mask_message(builder, cause->identity)
                                  : NULL;
  Facts facts = builder_facts(builder);
  const PythonSite *script = python_blame(&facts, cause->stack);
  g_autofree char *summary = summarize(cause, script, asserted ? asserted : message);
  g_autofree char *line = message ? cap(message, LONGEST_MESSAGE) : NULL;
  json_t *crash = json_object();
  put(crash, "signal", build_signal(cause->signal));
  put(crash, "tid", json_integer(((const Stack *)builder->stacks->pdata[0])->thread->tid));
  put(crash, "kind", json_string(cause->kind));
  put(crash, "address",
      cause->has_address ? builder_address(builder, cause->address) : json_null());
  put(crash, "summary", builder_text(builder, summary));
  put(crash, "message", builder_text(builder, line));
  put(crash, "detail", builder_text(builder, cause->detail->str));
  put(crash, "evidence", build_evidence(builder));
  put(crash, "blame", build_blame(builder));
  if (script) put(crash, "python", build_python_site(builder, script));
  if (cause->signal && cause->final_signal != cause->signal)
    put(crash, "final_signal", build_signal(cause->final_signal));
  if (cause->access) put(crash, "access", json_string(cause->access));
  if (cause->access_size) put(crash, "access_size", json_integer(cause->access_size));
  if (cause->sender > 0) put(crash, "sender", json_integer(cause->sender));
  if (cause->exception) put(crash, "exception", builder_text(builder, cause->exception));
  if (cause->cycles->len) put(crash, "cycles", build_cycles(builder));
  return crash;
}

json_t *build_signature(Builder *builder) {
  Facts facts = builder_facts(builder);
  g_auto(Signature) signature = signature_compute(&facts, builder->cause);
  json_t *frames = json_array();
  for (guint i = 0; i < signature.frames->len; i++)
    json_array_append_new(frames, builder_text(builder, signature.frames->pdata[i]));
  return json_pack("{ss so}", "id", signature.id, "frames", frames);
}

json_t *build_wait(Builder *builder, const Wait *wait) {
  Facts facts = builder_facts(builder);
  g_autofree char *text = wait_describe(&facts, wait);
  json_t *entry = json_pack("{ss so so}", "kind", wait_kind_name(wait->kind), "text",
                            builder_text(builder, text), "system_call",
                            builder_name(builder, wait->system_call));
  if (wait->object && !wait->is_approximate)
    put(entry, "address", builder_address(builder, wait->object));
  if (wait->owner && builder_may_show_number(builder, (uint32_t)wait->owner))
    put(entry, "owner", json_integer(wait->owner));
  return entry;
}

/* The sections of the profile "python": interpreter, stack, gil, exception and tasks. */
#include "coreinspect/base/text.h"
#include "private.h"

/* Of a deeper stack, the section keeps this many rows at each end. */
enum { ROWS_AT_EACH_END = SECTION_MAX_ROWS / 2 };

typedef struct {
  Python *python;
  const SectionRequest *request;
  GPtrArray *sections;
} Writer;

static ReportSection *add_section(const Writer *writer, const char *name, const char *title,
                                  SectionPlace place, const Stack *stack) {
  ReportSection *section = report_section_create("python", name, stack);
  section->title = title;
  section->tier = "symbols";
  section->place = place;
  g_ptr_array_add(writer->sections, section);
  return section;
}

/* Takes `text`. */
static Row *add_row(ReportSection *section, char *text) {
  Row *row = report_section_add_row(section);
  row->text = text;
  return row;
}

void python_add_site_fields(Row *row, const PythonSite *site) {
  row_add_field(row, "function", site->source.function);
  row_add_field(row, "file", site->source.file);
  if (site->span.line) row_add_fieldf(row, "line", "%d", site->span.line);
}

static void add_source(const Writer *writer, Row *row, const PythonSite *site) {
  SourceSpan span;
  if (!python_find_source(writer->python, site, writer->request->sources, &span)) return;
  row->span = span;
  row->span.file = g_strdup(span.file);
}

static void add_locals(const Writer *writer, Row *row, const PythonFrame *frame) {
  g_autoptr(GArray) locals = python_locals(writer->python, frame, &writer->request->format);
  FOR_EACH_ELEMENT (const Local, local, locals) {
    g_autofree char *reason = local->absence ? absence_text(absence_code(local->absence)) : NULL;
    g_ptr_array_add(row->details,
                    g_strconcat(local->name, " = ", reason ? reason : local->value, NULL));
  }
}

/* Where the frames could not be woven in, this is displayed, and has all that they would have. */
static void add_stack(const Writer *writer, const PythonThread *thread) {
  ReportSection *section =
      add_section(writer, "stack", "Python stack, innermost first",
                  thread->is_woven ? PLACE_WOVEN : PLACE_SECTION, thread->stack);
  section->absence = thread->end;
  guint count = thread->frames->len;
  guint omitted = writer->request->no_fold ? 0 : count - MIN(count, 2 * ROWS_AT_EACH_END);
  for (guint i = 0; i < count; i++) {
    if (omitted && i == ROWS_AT_EACH_END) {
      g_autofree char *number = text_count(omitted);
      row_add_fieldf(add_row(section, g_strdup_printf("... %s more frames", number)), "omitted",
                     "%u", omitted);
      i += omitted;
    }
    const PythonFrame *frame = &g_array_index(thread->frames, PythonFrame, i);
    Row *row = add_row(section, source_frame_text(&frame->site->source));
    python_add_site_fields(row, frame->site);
    if (thread->is_woven) continue;
    add_source(writer, row, frame->site);
    if (writer->request->locals) add_locals(writer, row, frame);
  }
}

static void add_exception(const Writer *writer, ReportSection *section, const char *state,
                          const PythonException *exception) {
  if (!exception->type) return;
  FormatOptions options = writer->request->format;
  options.limits = LIMITS_FOR_ARGUMENTS;
  g_autofree char *message = python_exception_message(writer->python, exception, &options);
  Row *row = add_row(
      section, g_strconcat(state, " ", exception->type, message ? ": " : NULL, message, NULL));
  row_add_field(row, "state", state);
  row_add_field(row, "type", exception->type);
  if (message) row_add_field(row, "message", message);
  if (!exception->raised_at) return;
  g_autofree char *origin = source_frame_text(&exception->raised_at->source);
  g_ptr_array_add(row->details, g_strconcat("raised in ", origin, NULL));
  python_add_site_fields(row, exception->raised_at);
  add_source(writer, row, exception->raised_at);
}

static void add_thread(const Writer *writer, const PythonThread *thread) {
  if (thread->frames->len || thread->end) add_stack(writer, thread);
  if (thread->gil) {
    bool holds = thread->gil == GIL_HELD;
    /* A waiter's heading has it already, as its wait. */
    ReportSection *section =
        add_section(writer, "gil", "GIL", holds ? PLACE_HEADING : PLACE_WOVEN, thread->stack);
    row_add_field(add_row(section, g_strdup(holds ? "holds the GIL" : "waits for the GIL")), "role",
                  holds ? "holds" : "waits");
  }
  if (!thread->raising.type && !thread->handling.type) return;
  ReportSection *section =
      add_section(writer, "exception", "Exception", PLACE_SECTION, thread->stack);
  add_exception(writer, section, "raising", &thread->raising);
  add_exception(writer, section, "handling", &thread->handling);
}

static void describe_gil(const PythonRuntime *runtime, Row *row, GString *text) {
  const GArray *holders = runtime->gil_holders;
  g_autoptr(GString) tids = g_string_new(NULL);
  for (guint i = 0; i < holders->len; i++)
    g_string_append_printf(tids, "%s%d", i ? ", " : "", g_array_index(holders, int32_t, i));
  const char *state = holders->len               ? "held"
                      : runtime->is_gil_disabled ? "disabled"
                      : runtime->is_gil_known    ? "free"
                                                 : "unknown";
  row_add_field(row, "gil", state);
  if (holders->len) row_add_field(row, "gil_holder", tids->str);
  if (holders->len > 1)
    g_string_append_printf(text, "; threads %s each hold a GIL", tids->str);
  else if (holders->len)
    g_string_append_printf(text, "; thread %s holds the GIL", tids->str);
  else if (runtime->is_gil_disabled || runtime->is_gil_known)
    g_string_append_printf(text, "; the GIL is %s", state);
  else
    g_string_append(text, "; the GIL's holder is not known");
}

static void add_interpreter(const Writer *writer, const PythonRuntime *runtime) {
  static const char *const states[] = {[PYTHON_RUNNING] = "running",
                                       [PYTHON_NOT_RUNNING] = "not-running",
                                       [PYTHON_UNKNOWN_VERSION] = "unknown-version",
                                       [PYTHON_UNREADABLE] = "unreadable"};
  ReportSection *section = add_section(writer, "interpreter", "Python", PLACE_SUMMARY, NULL);
  section->absence = runtime->absence;
  Row *row = add_row(section, NULL);
  row_add_field(row, "state", states[runtime->state]);
  row_add_field(row, "module", runtime->module->name);
  if (runtime->version) row_add_field(row, "version", runtime->version);
  GString *text = g_string_new("CPython");
  if (runtime->version) g_string_append_printf(text, " %s", runtime->version);
  g_string_append_printf(text, " in %s", runtime->module->name);
  g_autofree char *reason = runtime->absence ? absence_text(absence_code(runtime->absence)) : NULL;
  if (runtime->state == PYTHON_RUNNING) describe_gil(runtime, row, text);
  if (runtime->state == PYTHON_NOT_RUNNING)
    g_string_append(text, "; not started, or already shut down");
  else if (runtime->state == PYTHON_UNKNOWN_VERSION &&
           !platforms_equal(writer->python->process->arch->platform,
                            (Platform){.word_size = sizeof(uint64_t)}))
    g_string_append(text, "; no Python stacks: only those of 64-bit, little-endian CPUs are read");
  else if (runtime->state == PYTHON_UNKNOWN_VERSION)
    g_string_append(text, "; no Python stacks: only versions " PYTHON_KNOWN_VERSIONS " are known");
  else if (reason)
    g_string_append_printf(text, "; %s: %s",
                           runtime->state == PYTHON_RUNNING
                               ? "some threads lack their Python stacks"
                               : "no Python stacks",
                           reason);
  row->text = g_string_free(text, FALSE);
}

void python_add_sections(void *state, const SectionRequest *request, GPtrArray *sections) {
  const Writer writer = {state, request, sections};
  add_interpreter(&writer, &writer.python->runtime);
  FOR_EACH_POINTER (const Stack, stack, request->stacks) {
    const PythonThread *thread = g_hash_table_lookup(writer.python->threads, stack);
    if (thread) add_thread(&writer, thread);
  }
  if (writer.python->runtime.state == PYTHON_RUNNING) python_add_tasks(state, request, sections);
}

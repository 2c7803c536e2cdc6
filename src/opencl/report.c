/* The OpenCL sections of a report: from the layer's table if there is one, else from variables. */
#include "coreinspect/base/text.h"
#include "private.h"

enum { VARIABLES_DISPLAYED = 32 };

ReportSection *opencl_add_section(GPtrArray *sections, const char *name, const char *title) {
  ReportSection *section = report_section_create("opencl", name, NULL);
  section->title = title;
  g_ptr_array_add(sections, section);
  return section;
}

static void add_kernel(const Stack *stack, GPtrArray *sections) {
  g_autofree char *kernel = opencl_running_kernel(stack);
  if (!kernel) return;
  ReportSection *section = opencl_add_section(sections, "kernel", "Kernel");
  section->place = PLACE_SUMMARY;
  section->stack = stack;
  section->tier = "symbols";
  Row *row = report_section_add_row(section);
  row->text = g_strdup_printf("%s, an OpenCL kernel run by PoCL", kernel);
  row_add_field(row, "kernel", kernel);
}

/* Every object that goes through a loader starts with the address of its driver's functions. */
static bool is_no_object(const Process *process, uint64_t handle) {
  uint64_t dispatch = 0;
  Absence absence = process_read_word(process, handle, &dispatch);
  return absence == ABSENT_UNMAPPED || (!absence && !process_is_mapped(process, dispatch));
}

static void describe_variable(Inspector *inspector, const FormatOptions *format, Row *row,
                              const HandleVariable *variable) {
  g_autoptr(GString) value = g_string_new(NULL);
  Absence absence = value_format(inspector, variable->value, format, value).absence;
  g_autofree char *reason = absence ? absence_text(absence_code(absence)) : NULL;
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%s = %s", variable->name, absence ? reason : value->str);
  row_add_field(row, "variable", variable->name);
  row_add_field(row, absence ? "absent" : "handle", absence ? absence_code(absence) : value->str);
  if (variable->handle && is_no_object(inspector_process(inspector), variable->handle)) {
    g_string_append(text, " (released, or never set)");
    row_add_field(row, "dangling", "true");
  }
  if (variable->function) {
    g_string_append_printf(text, ", in %s (thread %d, frame %u)", variable->function, variable->tid,
                           variable->frame);
    row_add_field(row, "function", variable->function);
    row_add_fieldf(row, "tid", "%d", variable->tid);
    row_add_fieldf(row, "frame", "%u", variable->frame);
  }
  row->text = g_string_free(text, FALSE);
  row->subject = variable->value;
}

static void list_variables(Inspector *inspector, const FormatOptions *format,
                           const GArray *variables, Absence absence, GPtrArray *sections) {
  ReportSection *section = opencl_add_section(sections, "buffers", "Variables of type cl_mem");
  section->rows_displayed = VARIABLES_DISPLAYED;
  section->absence = absence ? absence : variables->len ? PRESENT : ABSENT_EMPTY;
  for (guint i = 0; i < variables->len; i++)
    describe_variable(inspector, format, report_section_add_row(section),
                      &g_array_index(variables, HandleVariable, i));
}

static void explain_no_table(GString *status, Absence absence, const OpenclTable *table) {
  if (absence == ABSENT_EMPTY || absence == ABSENT_NOT_INITIALIZED)
    g_string_append_printf(status,
                           "buffers were not recorded%s; for each one's size, access mode and "
                           "creation site, run with OPENCL_LAYERS=" OPENCL_LAYER_NAME ".so",
                           absence == ABSENT_EMPTY ? "" : ", as no loader started the layer");
  else if (absence == ABSENT_UNSUPPORTED)
    g_string_append_printf(status,
                           "the layer's table has version %u, and this coreinspect reads version "
                           "%d; use the one that came with the layer",
                           table->version, OPENCL_TABLE_VERSION);
  else
    g_string_append_printf(status, "the layer's table cannot be read (%s)", absence_code(absence));
}

static void explain_gaps(GString *status, Absence absence, const OpenclTable *table) {
  if (absence)
    g_string_append_printf(status, "; part of the layer's table cannot be read (%s)",
                           absence_code(absence));
  if (!table->dropped) return;
  g_autofree char *dropped = text_count(table->dropped);
  g_string_append_printf(status,
                         "; %s more were made while the table was full, so set "
                         "COREINSPECT_OPENCL_BUFFERS above %u",
                         dropped, table->capacity);
}

void opencl_run(Inspector *inspector, const SectionRequest *request, GPtrArray *sections) {
  const Process *process = inspector_process(inspector);
  if (!process_uses_opencl(process)) return;
  add_kernel(request->stacks->pdata[0], sections);

  uint64_t address = 0;
  OpenclTable table = {0};
  g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(OpenclRecord));
  Absence absence = opencl_table_find(process, &address);
  if (!absence) absence = opencl_table_read(process_memory(process), address, &table, records);
  bool is_recorded = !absence || records->len;
  Absence unsearched = PRESENT;
  g_autoptr(GArray) variables = opencl_find_variables(inspector, request->stacks, &unsearched);

  g_autoptr(GString) status = g_string_new(NULL);
  if (is_recorded) {
    Absence gap = absence ? absence : table.dropped ? ABSENT_OVER_BUDGET : PRESENT;
    opencl_list_records(inspector, records, gap, variables, request->sources, sections, status);
    explain_gaps(status, absence, &table);
  } else {
    list_variables(inspector, &request->format, variables, unsearched, sections);
    explain_no_table(status, absence, &table);
  }
  ReportSection *summary = opencl_add_section(sections, "status", "OpenCL");
  summary->place = PLACE_SUMMARY;
  Row *row = report_section_add_row(summary);
  row->text = g_strdup(status->str);
  row_add_field(row, "from", is_recorded ? "layer" : "variables");
  if (is_recorded) row_add_fieldf(row, "dropped", "%" G_GUINT64_FORMAT, table.dropped);
}

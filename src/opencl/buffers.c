/* The layer's records as rows: one for each object, and one for each site with its totals. */
#include "coreinspect/base/text.h"
#include "private.h"

#define DECIMAL "%" G_GUINT64_FORMAT
#define HEX "0x%" G_GINT64_MODIFIER "x"

enum {
  BUFFERS_DISPLAYED = 32,
  SITES_DISPLAYED = 16,
  FRAMES_DISPLAYED = 4,
  HOLDERS_NAMED = 3,
  SITES_READ_FROM_SOURCE = 1000,
};

/* From the OpenCL specification; the reader is built without its headers. */
enum { MEM_WRITE_ONLY = 1 << 1, MEM_READ_ONLY = 1 << 2, MEM_OBJECT_BUFFER = 0x10f0 };

static const char *kind_of(const OpenclRecord *record) {
  static const char *const kinds[] = {"buffer",  "image2d",       "image3d",       "image2d-array",
                                      "image1d", "image1d-array", "image1d-buffer"};
  uint32_t index = record->type - MEM_OBJECT_BUFFER;
  if (index == 0 && record->parent) return "sub-buffer";
  return index < G_N_ELEMENTS(kinds) ? kinds[index] : "object";
}

static const char *access_of(const OpenclRecord *record) {
  return record->flags & MEM_READ_ONLY    ? "read-only"
         : record->flags & MEM_WRITE_ONLY ? "write-only"
                                          : "read-write";
}

static void append_host_flags(GString *text, uint64_t flags) {
  static const char *const names[] = {
      [3] = "use-host-ptr",    [4] = "alloc-host-ptr", [5] = "copy-host-ptr",
      [7] = "host-write-only", [8] = "host-read-only", [9] = "host-no-access"};
  for (size_t bit = 0; bit < G_N_ELEMENTS(names); bit++)
    if (names[bit] && flags >> bit & 1) g_string_append_printf(text, ", %s", names[bit]);
}

static void append_counted(GString *text, uint64_t count, const char *noun) {
  g_autofree char *number = text_count(count);
  g_string_append_printf(text, "%s %s%s", number, noun, count == 1 ? "" : "s");
}

static const char *statement_at(const CreationSite *site, guint frame) {
  return frame < site->statements->len ? site->statements->pdata[frame] : NULL;
}

static void add_site_fields(Row *row, const CreationSite *site) {
  const CreationFrame *place = creation_frame(site, creation_site_place(site));
  const char *statement = statement_at(site, creation_site_place(site));
  row_add_fieldf(row, "site", "%u", site->number);
  if (place->module) row_add_field(row, "module", place->module->name);
  if (place->source->function) row_add_field(row, "function", place->source->function);
  if (place->source->file) row_add_field(row, "file", place->source->file);
  if (place->source->line) row_add_fieldf(row, "line", "%u", place->source->line);
  if (site->variable) row_add_field(row, "variable", site->variable);
  if (site->is_variable_inferred) row_add_field(row, "variable_inferred", "true");
  if (statement) row_add_field(row, "statement", statement);
}

static void describe_shape(Row *row, GString *text, const OpenclRecord *record) {
  g_autoptr(GString) extent = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(record->extent); i++)
    if (record->extent[i])
      g_string_append_printf(extent, "%s%u", extent->len ? "x" : "", record->extent[i]);
  if (extent->len) row_add_field(row, "extent", extent->str);
  g_string_append_printf(text, "%s %s%s%s, ", access_of(record), kind_of(record),
                         extent->len ? " " : "", extent->str);
  append_counted(text, record->size, "byte");
  if (!record->parent) return;
  row_add_fieldf(row, "parent", HEX, record->parent);
  row_add_fieldf(row, "origin", DECIMAL, record->origin);
  g_string_append_printf(text, " at " DECIMAL " in " HEX, record->origin, record->parent);
}

static void describe_holders(Row *row, const GPtrArray *holders, const CreationSite *site) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < MIN(holders->len, HOLDERS_NAMED); i++) {
    const HandleVariable *holder = holders->pdata[i];
    g_string_append_printf(text, "%s%s", i ? ", " : "", holder->name);
    if (holder->function) g_string_append_printf(text, " in %s", holder->function);
  }
  if (holders->len > HOLDERS_NAMED)
    g_string_append_printf(text, " and %u more", holders->len - HOLDERS_NAMED);
  row_add_field(row, "held_by", text->str);
  row->subject = ((HandleVariable *)holders->pdata[0])->value;
  if (g_strcmp0(text->str, site->variable) != 0)
    g_ptr_array_add(row->details, g_strconcat("held by ", text->str, NULL));
}

static void describe_record(Row *row, const OpenclRecord *record, const CreationSite *site) {
  row_add_fieldf(row, "handle", HEX, record->handle);
  row_add_field(row, "kind", kind_of(record));
  row_add_field(row, "access", access_of(record));
  row_add_fieldf(row, "size", DECIMAL, record->size);
  row_add_fieldf(row, "flags", HEX, record->flags);
  row_add_fieldf(row, "references", "%u", record->references);
  row_add_fieldf(row, "tid", "%d", record->tid);
  row_add_fieldf(row, "serial", DECIMAL, record->serial);
  GString *text = g_string_new(NULL);
  g_string_printf(text, HEX " %s%s", record->handle, site->variable ? site->variable : "",
                  site->is_variable_inferred ? " (inferred): "
                  : site->variable           ? ": "
                                             : "");
  describe_shape(row, text, record);
  append_host_flags(text, record->flags);
  if (record->references > 1) g_string_append_printf(text, ", %u references", record->references);
  if (!record->references) g_string_append(text, ", released but still shared");
  g_autofree char *place = creation_frame_place(creation_frame(site, creation_site_place(site)));
  g_string_append_printf(text, ", from %s (site %u)", place, site->number);
  row->text = g_string_free(text, FALSE);
  add_site_fields(row, site);
}

static void describe_site(Row *row, const CreationSite *site) {
  row_add_fieldf(row, "count", DECIMAL, site->count);
  row_add_fieldf(row, "bytes", DECIMAL, site->bytes);
  row_add_fieldf(row, "shared_bytes", DECIMAL, site->shared_bytes);
  add_site_fields(row, site);
  GString *text = g_string_new(NULL);
  g_string_printf(text, "site %u: ", site->number);
  if (site->bytes || !site->shared_bytes) append_counted(text, site->bytes, "byte");
  if (site->bytes && site->shared_bytes) g_string_append(text, " and ");
  if (site->shared_bytes) append_counted(text, site->shared_bytes, "shared byte");
  append_counted(g_string_append(text, " in "), site->count, "object");
  if (site->variable) g_string_append_printf(text, ", as %s", site->variable);
  if (site->is_variable_inferred) g_string_append(text, " (inferred)");
  row->text = g_string_free(text, FALSE);

  g_autoptr(GString) stack = g_string_new(NULL);
  for (guint i = 0; i < site->frames->len; i++) {
    const char *function = creation_frame(site, i)->source->function;
    g_autofree char *place = creation_frame_place(creation_frame(site, i));
    g_autofree char *frame =
        function ? g_strdup_printf("%s (%s)", function, place) : g_strdup(place);
    const char *statement = statement_at(site, i);
    g_string_append_printf(stack, "%s%s", i ? " | " : "", frame);
    if (i < FRAMES_DISPLAYED || statement)
      g_ptr_array_add(row->details, g_strconcat(frame, statement ? ": " : NULL, statement, NULL));
  }
  row_add_field(row, "stack", stack->str);
}

static int compare_largest_first(const void *a, const void *b) {
  const OpenclRecord *left = a;
  const OpenclRecord *right = b;
  if (left->size != right->size) return left->size > right->size ? -1 : 1;
  return (left->serial > right->serial) - (left->serial < right->serial);
}

/* A GPtrArray of HandleVariable for each handle. */
static GHashTable *group_by_handle(const GArray *variables) {
  GHashTable *groups =
      g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
  FOR_EACH_ELEMENT (HandleVariable, variable, variables) {
    GPtrArray *group = g_hash_table_lookup(groups, &variable->handle);
    if (!group) g_hash_table_insert(groups, &variable->handle, group = g_ptr_array_new());
    g_ptr_array_add(group, variable);
  }
  return groups;
}

void opencl_list_records(Inspector *inspector, GArray *records, Absence absence,
                         const GArray *variables, SourceTree *sources, GPtrArray *sections,
                         GString *status) {
  g_array_sort(records, compare_largest_first);
  g_autoptr(GPtrArray) site_of = g_ptr_array_new();
  g_autoptr(GPtrArray) sites =
      creation_sites_collect(inspector_debug_info(inspector), records, site_of);
  for (guint i = 0; i < MIN(sites->len, SITES_READ_FROM_SOURCE); i++)
    creation_site_read_source(sites->pdata[i], inspector_process(inspector), sources);

  ReportSection *buffers = opencl_add_section(sections, "buffers", "Live buffers, largest first");
  buffers->rows_displayed = BUFFERS_DISPLAYED;
  if (!absence && records->len > OPENCL_DEFAULT_CAPACITY) absence = ABSENT_OVER_BUDGET;
  buffers->absence = absence ? absence : records->len ? PRESENT : ABSENT_EMPTY;
  g_autoptr(GHashTable) holders = group_by_handle(variables);
  for (guint i = 0; i < MIN(records->len, OPENCL_DEFAULT_CAPACITY); i++) {
    const OpenclRecord *record = &g_array_index(records, OpenclRecord, i);
    Row *row = report_section_add_row(buffers);
    describe_record(row, record, site_of->pdata[i]);
    const GPtrArray *group = g_hash_table_lookup(holders, &record->handle);
    if (group) describe_holders(row, group, site_of->pdata[i]);
  }

  append_counted(status, records->len, "live memory object");
  if (!sites->len) return;
  ReportSection *totals = opencl_add_section(sections, "sites", "Totals by creation site");
  totals->rows_displayed = SITES_DISPLAYED;
  uint64_t bytes = 0;
  FOR_EACH_POINTER (const CreationSite, site, sites) {
    describe_site(report_section_add_row(totals), site);
    bytes += MIN(site->bytes, UINT64_MAX - bytes);
  }
  append_counted(g_string_append(status, " with "), bytes, "byte");
  append_counted(g_string_append(status, ", from "), sites->len, "site");
}

/* What the shell tells of the address space: its libraries and mappings. */
#include "table.h"

json_t *reporter_library_table(Reporter *reporter, const GRegex *pattern) {
  json_t *table = table_create(true);
  TABLE_ADD(reporter, table, "From", "To", "File", "Debug info", "Library");
  FOR_EACH_POINTER (Module, module, reporter->process->modules)
    if (module != reporter->process->executable &&
        (!pattern || g_regex_match(pattern, module->path, 0, NULL)))
      TABLE_ADD(
          reporter, table, hex_digits(module->range.start).text, hex_digits(module->range.end).text,
          file_status_name(module->status),
          module->file ? debug_info_tier(inspector_debug_info(reporter->inspector), module) : "",
          module->path);
  return table;
}

/* A binary's segment need not fill the pages at the ends of its mapping. */
static const char *source_of(const Process *process, Range range) {
  if (core_holds(process->core, range.end - 1)) return "core";
  const uint64_t samples[] = {range.start, range.start + (range.end - range.start) / 2,
                              range.end - 1};
  for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
    if (!core_holds(process->core, samples[i]) && !process_probe(process, samples[i]))
      return "file";
  return core_holds(process->core, range.start) ? "in part" : "missing";
}

static void add_mapping(Reporter *reporter, json_t *table, Range range, const Segment *segment) {
  const Core *core = reporter->process->core;
  const Mapping *file = ranges_find(core->mappings, range.start);
  const Module *module = process_module_at(reporter->process, range.start);
  uint32_t flags = segment ? segment->flags : 0;
  char rights[] = {flags & PF_R ? 'r' : '-', flags & PF_W ? 'w' : '-', flags & PF_X ? 'x' : '-',
                   '\0'};
  TABLE_ADD(reporter, table, hex_digits(range.start).text, hex_digits(range.end).text,
            hex_digits(range.end - range.start).text,
            file ? hex_digits(file->file_offset + range.start - file->range.start).text : "",
            segment ? rights : "?", core->is_shrunk ? NULL : source_of(reporter->process, range),
            file     ? file->path
            : module ? module->path
                     : NULL);
}

json_t *reporter_mapping_table(Reporter *reporter) {
  const Core *core = reporter->process->core;
  json_t *table = table_create(true);
  TABLE_ADD(reporter, table, "Start", "End", "Size", "Offset", "Perms",
            core->is_shrunk ? NULL : "Contents", "File");
  const Segment *segment = core_segment_from(core, 0);
  /* gcore writes no segment for some mappings. */
  for (guint next = 0; segment || next < core->mappings->len;) {
    const Mapping *file =
        next < core->mappings->len ? &g_array_index(core->mappings, Mapping, next) : NULL;
    if (file && (!segment || file->range.start < segment->range.start)) {
      if (!core_segment_at(core, file->range.start))
        add_mapping(reporter, table, file->range, NULL);
      next++;
    } else if (segment) {
      add_mapping(reporter, table, segment->range, segment);
      segment = core_segment_from(core, segment->range.end);
    }
  }
  return table;
}

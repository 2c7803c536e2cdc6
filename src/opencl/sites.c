/* From recorded return addresses to the places in the source that make buffers. */
#include "coreinspect/base/text.h"
#include "private.h"
#include "statement.h"

static void creation_site_destroy(void *data) {
  CreationSite *site = data;
  g_array_unref(site->frames);
  g_ptr_array_unref(site->statements);
  g_free(site->variable);
  g_free(site);
}

/* A library that made a buffer may have been unloaded since, and another put in its place. */
static void add_frames(DebugInfo *info, uint64_t return_address, GArray *frames) {
  static const SourceFrame unknown = {0};
  const Process *process = debug_info_process(info);
  uint64_t target = 0;
  if (!process_module_at(process, return_address - 1) ||
      process->arch->call_before(process_memory(process), return_address, &target) == CALL_NONE) {
    g_array_append_val(frames, ((CreationFrame){&unknown, NULL, return_address}));
    return;
  }
  const Site *site = debug_info_describe(info, debug_info_site(info, return_address - 1));
  for (unsigned i = 0; i < site->frame_count; i++)
    g_array_append_val(frames, ((CreationFrame){&site->frames[i], site->module, return_address}));
}

/* The C++ bindings, and the standard library that may have constructed one of their objects. */
static bool is_in_bindings(const CreationFrame *frame) {
  const char *function = frame->source->function ? frame->source->function : "";
  return g_str_has_prefix(function, "cl::") || g_str_has_prefix(function, "std::") ||
         g_str_has_prefix(function, "__gnu_cxx::");
}

static CreationSite *describe(DebugInfo *info, const Role *roles, const OpenclRecord *record) {
  CreationSite *site = g_new0(CreationSite, 1);
  site->statements = g_ptr_array_new_with_free_func(g_free);
  GArray *frames = site->frames = g_array_new(FALSE, FALSE, sizeof(CreationFrame));
  for (uint32_t i = 0; i < record->frame_count; i++) add_frames(info, record->frames[i], frames);
  while (frames->len > 1) {
    const CreationFrame *first = creation_frame(site, 0);
    if (is_in_bindings(first))
      site->callee = first->source->function;
    else if (!first->module || roles[first->module->index] != ROLE_IMPLEMENTS)
      break;
    g_array_remove_index(frames, 0);
  }
  /* The code that starts a program or a thread is the same for all. */
  while (frames->len > 1) {
    const CreationFrame *last = creation_frame(site, frames->len - 1);
    if (!last->module ||
        !(module_is_runtime(last->module) || g_strcmp0(last->source->function, "_start") == 0))
      break;
    g_array_set_size(frames, frames->len - 1);
  }
  return site;
}

/* An unrolled loop calls from many addresses, and is still one place in the source. */
static char *identity_of(const CreationSite *site) {
  GString *key = g_string_new(NULL);
  const CreationFrame *frame = NULL;
  for (guint i = 0; (frame = creation_frame(site, i)); i++) {
    const SourceFrame *source = frame->source;
    if (source->file && source->line)
      g_string_append_printf(key, "%s:%u:%u\n", source->file, source->line, source->column);
    else
      g_string_append_printf(key, "%" G_GUINT64_FORMAT "\n", frame->return_address);
  }
  return g_string_free(key, FALSE);
}

static int compare_sites(const void *a, const void *b) {
  const CreationSite *left = *(CreationSite *const *)a;
  const CreationSite *right = *(CreationSite *const *)b;
  if (left->bytes != right->bytes) return left->bytes > right->bytes ? -1 : 1;
  return (left->first_serial > right->first_serial) - (left->first_serial < right->first_serial);
}

GPtrArray *creation_sites_collect(DebugInfo *info, const GArray *records, GPtrArray *site_of) {
  GPtrArray *sites = g_ptr_array_new_with_free_func(creation_site_destroy);
  g_autofree Role *roles = opencl_module_roles(debug_info_process(info));
  g_autoptr(GHashTable) by_addresses =
      g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
  g_autoptr(GHashTable) by_source = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  FOR_EACH_ELEMENT (const OpenclRecord, record, records) {
    g_autoptr(GBytes) addresses =
        g_bytes_new_static(record->frames, record->frame_count * sizeof *record->frames);
    CreationSite *site = g_hash_table_lookup(by_addresses, addresses);
    if (!site) {
      CreationSite *fresh = describe(info, roles, record);
      g_autofree char *identity = identity_of(fresh);
      if ((site = g_hash_table_lookup(by_source, identity))) {
        creation_site_destroy(fresh);
      } else {
        g_ptr_array_add(sites, site = fresh);
        g_hash_table_insert(by_source, g_steal_pointer(&identity), site);
      }
      g_hash_table_insert(by_addresses, g_steal_pointer(&addresses), site);
    }
    if (!site->count++ || record->serial < site->first_serial) site->first_serial = record->serial;
    uint64_t *total = record->parent ? &site->shared_bytes : &site->bytes;
    *total += MIN(record->size, UINT64_MAX - *total);
    g_ptr_array_add(site_of, site);
  }
  g_ptr_array_sort(sites, compare_sites);
  for (guint i = 0; i < sites->len; i++) ((CreationSite *)sites->pdata[i])->number = i + 1;
  return sites;
}

guint creation_site_place(const CreationSite *site) {
  const CreationFrame *first = creation_frame(site, 0);
  const CreationFrame *caller = creation_frame(site, 1);
  bool is_wrapper = caller && language_of(first->source->file) == LANGUAGE_C &&
                    language_of(caller->source->file) != LANGUAGE_C;
  return is_wrapper ? 1 : 0;
}

char *creation_frame_place(const CreationFrame *frame) {
  const SourceFrame *source = frame->source;
  if (!frame->module) return g_strdup("code that is no longer loaded");
  if (source->file && source->line)
    return g_strdup_printf("%s:%u", path_basename(source->file), source->line);
  return g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", frame->module->name,
                         frame->return_address - frame->module->bias);
}

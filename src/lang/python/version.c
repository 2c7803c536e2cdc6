/* Which CPython this is. It has said so in a symbol only since 3.11. */
#include "coreinspect/image/symbols.h"
#include "private.h"

bool python_find_symbol(const Process *process, const char *name, uint64_t *address) {
  Symbol symbol;
  /* A program that links the interpreter in need not export it. */
  bool is_found = process_find_export(process, name, &symbol) ||
                  (process->executable && module_find_symbol(process->executable, name, &symbol));
  if (is_found) *address = symbol.address;
  return is_found;
}

static char *spell_version(uint32_t hex) {
  static const char *const levels[16] = {[0xa] = "a", [0xb] = "b", [0xc] = "rc"};
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%u.%u.%u", hex >> 24, hex >> 16 & 0xff, hex >> 8 & 0xff);
  if (levels[hex >> 4 & 15]) g_string_append_printf(text, "%s%u", levels[hex >> 4 & 15], hex & 15);
  return g_string_free(text, FALSE);
}

/* Py_GetVersion leaves "3.10.4 (main, ..." in a static buffer at start-up. */
static char *find_version_text(const Python *python, const char *start) {
  enum { LONGEST_SEARCHED = 16 << 20, LONGEST_VERSION = 16 };
  const Module *module = python->runtime.module;
  g_autoptr(GRegex) pattern =
      g_regex_new("^(\\d\\.\\d+\\.\\d+[a-z0-9+]*) [(|]", G_REGEX_RAW, 0, NULL);
  FOR_EACH_HEADER (load, module, PT_LOAD) {
    if (!(load->p_flags & PF_W)) continue;
    uint64_t address = module->bias + load->p_vaddr + load->p_filesz;
    uint64_t left = MIN(load->p_memsz - load->p_filesz, LONGEST_SEARCHED);
    for (Bytes bytes; (bytes = core_view(python->process->core, address, left)).size;
         address += bytes.size, left -= bytes.size) {
      const char *end = (const char *)bytes.data + bytes.size;
      for (const char *at = (const char *)bytes.data;
           (at = memmem(at, end - at, start, strlen(start))); at++) {
        g_autofree char *text = g_strndup(at, MIN(end - at, LONGEST_VERSION));
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(pattern, text, 0, &match)) return g_match_info_fetch(match, 1);
      }
    }
  }
  return NULL;
}

/* Older versions are told apart by a function that each added to the stable ABI. */
static unsigned find_by_functions(Python *python) {
  static const struct {
    const char *function, *start, *vague;
    unsigned minor;
  } marks[] = {{"PyType_GetQualName", "3.", "3.11 or later", 0},
               {"PyGC_IsEnabled", "3.10.", "3.10", 10},
               {"PyCMethod_New", "3.9.", "3.9", 9},
               {"PyBytes_FromString", "3.", "before 3.9", 0},
               {NULL, "2.", "2", 0}};
  size_t i = 0;
  for (uint64_t address;
       marks[i].function && !python_find_symbol(python->process, marks[i].function, &address);)
    i++;
  char *text = find_version_text(python, marks[i].start);
  python->runtime.version = text ? text : g_strdup(marks[i].vague);
  return marks[i].minor;
}

unsigned python_find_version(Python *python, Bytes runtime) {
  uint32_t hex = python_declared_version(runtime);
  uint64_t address = 0;
  Reader reader = reader_of(python);
  if (!hex && python_find_symbol(python->process, "Py_Version", &address))
    hex = (uint32_t)reader_word(&reader, address);
  if (!hex) return find_by_functions(python);
  python->runtime.version = spell_version(hex);
  return hex >> 24 == 3 ? hex >> 16 & 0xff : 0;
}

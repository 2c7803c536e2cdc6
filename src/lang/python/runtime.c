/* Finds the interpreter, and owns what is read from it. */
#include "private.h"

/* For copying names and line tables, and for searching the latter. */
enum { MOST_BYTES = 256 << 20, LARGEST_OFFSET_TABLE = 1024 };

static void thread_destroy(void *data) {
  PythonThread *thread = data;
  g_array_unref(thread->frames);
  g_free(thread->raising.type);
  g_free(thread->handling.type);
  g_free(thread);
}

static void read_runtime(Python *python, const GPtrArray *stacks) {
  uint8_t start[LARGEST_OFFSET_TABLE];
  uint64_t address = 0;
  Absence absence = python_find_symbol(python->process, "_PyRuntime", &address)
                        ? process_read(python->process, address, start, sizeof start)
                        : ABSENT_NO_DEBUG_INFO;
  Bytes runtime = {start, absence ? 0 : sizeof start, python->process->arch->platform};
  Absence layout =
      python_layout_for(python_find_version(python, runtime), runtime, &python->layout);
  if (layout == ABSENT_UNSUPPORTED) {
    python->runtime.state = PYTHON_UNKNOWN_VERSION;
    python->runtime.absence = layout;
  } else if (absence || layout) {
    python->runtime.state = PYTHON_UNREADABLE;
    python->runtime.absence = absence ? absence : layout;
  } else {
    python_read_threads(python, address, stacks);
  }
}

/* Without its file an interpreter has no symbols, but its name gives it away. */
static const Module *find_missing_interpreter(const Process *process) {
  FOR_EACH_POINTER (const Module, module, process->modules)
    if (!module->file && python_is_whole_module(module)) return module;
  return NULL;
}

void *python_open(const Process *process, const GPtrArray *stacks) {
  uint64_t address = 0;
  bool has_symbols = python_find_symbol(process, "Py_GetVersion", &address);
  const Module *module =
      has_symbols ? process_module_at(process, address) : find_missing_interpreter(process);
  if (!module) return NULL;
  Python *python = g_new(Python, 1);
  *python = (Python){
      .process = process,
      .runtime = {module, .gil_holders = g_array_new(FALSE, FALSE, sizeof(int32_t))},
      .threads = g_hash_table_new_full(NULL, NULL, NULL, thread_destroy),
      .codes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)python_code_destroy),
      .classes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)python_class_destroy),
      .modules = g_hash_table_new(NULL, NULL),
      .known_names = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
      .main_states = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
      .interpreters = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
      .frames_left = PYTHON_MAX_FRAMES,
      .links_left = PYTHON_MAX_FRAMES,
      .bytes_left = MOST_BYTES,
  };
  if (module->file) {
    read_runtime(python, stacks);
  } else {
    python->runtime.state = PYTHON_UNREADABLE;
    python->runtime.absence = module_absence(module);
  }
  return python;
}

void python_close(void *state) {
  Python *python = state;
  g_hash_table_unref(python->threads);
  g_hash_table_unref(python->codes);
  g_hash_table_unref(python->classes);
  g_hash_table_unref(python->modules);
  g_hash_table_unref(python->known_names);
  g_array_unref(python->main_states);
  g_array_unref(python->interpreters);
  g_clear_pointer(&python->identities, g_array_unref);
  g_clear_pointer(&python->thread_names, g_hash_table_unref);
  g_array_unref(python->runtime.gil_holders);
  g_free(python->runtime.version);
  g_free(python);
}

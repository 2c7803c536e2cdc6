/* sys.modules, and the names that the module threading has for threads. */
#include "private.h"

enum { WORDS_SEARCHED = 4096 };

/* Where an interpreter keeps its modules changes even between patch releases, so the dict is known
 * by what it holds: a module sys whose `modules` is that very dict. */
static bool is_modules(const Python *python, uint64_t candidate) {
  Reader reader = reader_of(python);
  if (!object_is_alive(&reader, candidate) || !object_is(&reader, candidate, "dict")) return false;
  uint64_t sys = dict_find(&reader, candidate, "sys");
  return sys && items_find(&reader, object_attributes(&reader, sys), "modules") == candidate;
}

static uint64_t find_modules(const Python *python, uint64_t interpreter) {
  void *key = GSIZE_TO_POINTER(interpreter);
  void *found = NULL;
  if (g_hash_table_lookup_extended(python->modules, key, NULL, &found))
    return GPOINTER_TO_SIZE(found);
  Reader reader = reader_of(python);
  for (unsigned i = 0; i < WORDS_SEARCHED && !found && !reader.absence; i++) {
    uint64_t word = reader_word(&reader, interpreter + reader_words(&reader, i));
    if (word && is_modules(python, word)) found = GSIZE_TO_POINTER(word);
  }
  g_hash_table_insert(python->modules, key, found);
  return GPOINTER_TO_SIZE(found);
}

uint64_t python_module(Reader *reader, const char *name) {
  uint64_t interpreter =
      reader->thread ? reader->thread->interpreter : reader->python->main_interpreter;
  uint64_t modules = find_modules(reader->python, interpreter);
  if (!modules && !reader->absence) reader->absence = ABSENT_NOT_RECOGNISED;
  return dict_find(reader, modules, name);
}

static void add_globals_of(const Python *python, uint64_t key, uint64_t module, GArray *globals) {
  Reader reader = reader_of(python);
  g_autofree char *prefix = string_as_name(&reader, key);
  Items variables = object_attributes(&reader, module);
  for (uint64_t object; prefix && items_next(&reader, &variables, &key, &object);) {
    Reader own = reader_of(python);
    g_autofree char *name = string_as_name(&own, key);
    if (name && !own.absence)
      g_array_append_vals(globals, &(RuntimeGlobal){g_strconcat(prefix, ".", name, NULL), object},
                          1);
  }
}

/* The script comes first, so that an object with several names goes by the one it has there. */
void python_add_globals(void *state, GArray *globals) {
  const Python *python = state;
  if (python->runtime.state != PYTHON_RUNNING) return;
  for (int is_script = true; is_script >= false; is_script--)
    FOR_EACH_ELEMENT (const uint64_t, interpreter, python->interpreters) {
      Reader reader = reader_of(python);
      uint64_t dict = find_modules(python, *interpreter);
      Items modules = dict ? items_of_dict(&reader, dict) : (Items){0};
      for (uint64_t key, module; items_next(&reader, &modules, &key, &module);)
        if (string_equals(&reader, key, "__main__") == is_script)
          add_globals_of(python, key, module, globals);
    }
}

/* threading keeps a Thread for each id. One that it made up for a foreign thread may outlive it. */
static GHashTable *read_thread_names(const Python *python, Reader *reader) {
  GHashTable *names = g_hash_table_new(NULL, NULL);
  uint64_t module = python_module(reader, "threading");
  uint64_t active = module ? items_find(reader, object_attributes(reader, module), "_active") : 0;
  Items threads = active ? items_of_dict(reader, active) : (Items){0};
  for (uint64_t id, thread; items_next(reader, &threads, &id, &thread);) {
    Reader own = reader_of(python);
    const Thread *native = python_thread_with_id(python, int_read(&own, id).size);
    g_autofree char *class = python_type_name(&own, object_type(&own, thread));
    uint64_t name = items_find(&own, object_attributes(&own, thread), "_name");
    if (native && strcmp(class, "_DummyThread") != 0)
      g_hash_table_insert(names, (void *)native, GSIZE_TO_POINTER(name));
  }
  return names;
}

char *python_thread_name(void *state, const Stack *stack) {
  Python *python = state;
  Reader reader = reader_of(python);
  if (!g_hash_table_contains(python->threads, stack)) return NULL;
  if (!python->thread_names) python->thread_names = read_thread_names(python, &reader);
  uint64_t string = GPOINTER_TO_SIZE(g_hash_table_lookup(python->thread_names, stack->thread));
  reader = reader_of(python);
  g_autofree char *name = string ? string_as_name(&reader, string) : NULL;
  return reader.absence ? NULL : g_steal_pointer(&name);
}

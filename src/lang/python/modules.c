/* sys.modules. Where an interpreter keeps it changes even between patch releases, so it is known by
 * what it holds: a module sys whose `modules` is that very dict. */
#include "private.h"

enum { WORDS_SEARCHED = 4096 };

static bool is_modules(const Python *python, uint64_t candidate) {
  Reader reader = reader_of(python);
  if (!object_is_alive(&reader, candidate) || !object_is(&reader, candidate, "dict")) return false;
  return object_stored(&reader, dict_find(&reader, candidate, "sys"), "modules") == candidate;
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

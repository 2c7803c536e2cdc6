/* Which attribute names the program's code spells out. Any other may have been made from data. */
#include "private.h"

/* Names are interned, so equal ones have one address. */
static void add_names_of_code(const Python *python, uint64_t code, GHashTable *names) {
  Reader reader = reader_of(python);
  uint64_t tuple = reader_word(&reader, code + python->layout.code.used_names);
  Items items = items_of(&reader, tuple);
  for (uint64_t name, unused; items_next(&reader, &items, &name, &unused);)
    g_hash_table_add(names, GSIZE_TO_POINTER(name));
}

static void add_names_of_methods(const Python *python, uint64_t type, GHashTable *names) {
  Reader reader = reader_of(python);
  uint64_t dict = type_word(&reader, type, TYPE_DICT);
  Items items = dict ? items_of_dict(&reader, dict) : (Items){0};
  for (uint64_t key, value; items_next(&reader, &items, &key, &value);)
    if (object_class(&reader, value)->kind == CLASS_FUNCTION)
      add_names_of_code(python, reader_word(&reader, value + python->layout.code.in_function),
                        names);
}

/* Under the key 0 are the names of the code on the stacks. */
static GHashTable *names_of(const Python *python, uint64_t type) {
  GHashTable *names = g_hash_table_lookup(python->known_names, GSIZE_TO_POINTER(type));
  if (names) return names;
  names = g_hash_table_new(NULL, NULL);
  g_hash_table_insert(python->known_names, GSIZE_TO_POINTER(type), names);
  if (type) add_names_of_methods(python, type, names);
  GHashTableIter codes;
  g_hash_table_iter_init(&codes, python->codes);
  for (void *code; !type && g_hash_table_iter_next(&codes, &code, NULL);)
    add_names_of_code(python, GPOINTER_TO_SIZE(code), names);
  return names;
}

bool python_code_has_name(const Python *python, const PythonClass *class, uint64_t name) {
  FOR_EACH_ELEMENT (const uint64_t, base, class->bases)
    if (g_hash_table_contains(names_of(python, *base), GSIZE_TO_POINTER(name))) return true;
  return g_hash_table_contains(names_of(python, 0), GSIZE_TO_POINTER(name));
}

/* Classes, each read once: their names, their bases, and the built-in type that they extend. */
#include "private.h"

enum { MOST_BASES = 1000 };

void python_class_destroy(PythonClass *class) {
  g_array_unref(class->bases);
  g_strfreev(class->names);
  g_free(class);
}

uint64_t type_word(Reader *reader, uint64_t type, TypeWord word) {
  return reader_word(reader, type + reader->layout->object.type_name + reader_words(reader, word));
}

/* A class statement can take any of these names, except those with a dot. */
static ClassKind kind_of(Reader *reader, uint64_t type) {
  static const struct {
    const char *name;
    ClassKind kind;
  } kinds[] = {{"NoneType", CLASS_NONE},
               {"bool", CLASS_BOOL},
               {"int", CLASS_INT},
               {"float", CLASS_FLOAT},
               {"str", CLASS_STRING},
               {"bytes", CLASS_BYTES},
               {"bytearray", CLASS_BYTEARRAY},
               {"tuple", CLASS_TUPLE},
               {"list", CLASS_LIST},
               {"set", CLASS_SET},
               {"frozenset", CLASS_SET},
               {"collections.deque", CLASS_DEQUE},
               {"dict", CLASS_DICT},
               {"frozendict", CLASS_DICT},
               {"collections.OrderedDict", CLASS_ORDERED_DICT},
               {"type", CLASS_TYPE},
               {"module", CLASS_MODULE},
               {"function", CLASS_FUNCTION},
               {"member_descriptor", CLASS_MEMBER},
               {"collections._tuplegetter", CLASS_TUPLE_FIELD},
               {"_collections._tuplegetter", CLASS_TUPLE_FIELD},
               {"_thread._local", CLASS_THREAD_LOCAL},
               {"_thread.RLock", CLASS_RLOCK},
               {"_asyncio.Task", CLASS_TASK},
               {"coroutine", CLASS_COROUTINE},
               {"async_generator", CLASS_COROUTINE},
               {"generator", CLASS_GENERATOR},
               {"async_generator_asend", CLASS_ASYNC_STEP}};
  g_autofree char *name = python_type_name(reader, type);
  if (type_word(reader, type, TYPE_FLAGS) & FLAG_HEAP_TYPE && !strchr(name, '.'))
    return CLASS_OTHER;
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    if (strcmp(name, kinds[i].name) == 0) return kinds[i].kind;
  return CLASS_OTHER;
}

static void read_class(Reader *reader, uint64_t type, PythonClass *class) {
  class->address = type;
  class->flags = type_word(reader, type, TYPE_FLAGS);
  uint64_t order = type_word(reader, type, TYPE_MRO);
  /* The collector clears the order of a class that it is about to free. */
  uint64_t count = order ? object_length(reader, order, FLAG_TUPLE) : 1;
  reader_expect(reader, count && count <= MOST_BASES);
  for (uint64_t i = 0; i < count && !reader->absence; i++) {
    uint64_t base = order ? tuple_item(reader, order, i) : type;
    reader_expect(reader, object_flags(reader, base) & FLAG_TYPE);
    g_array_append_val(class->bases, base);
  }
  uint64_t base = type;
  for (unsigned i = 0; base && !class->kind && i < MOST_BASES; i++) {
    class->kind = kind_of(reader, base);
    class->is_built_in = class->kind && base == type;
    base = type_word(reader, base, TYPE_BASE);
  }
}

const PythonClass *python_class(Reader *reader, uint64_t type) {
  static const GArray no_bases = {0};
  static const PythonClass unreadable = {.bases = (GArray *)&no_bases};
  if (reader->absence) return &unreadable;
  PythonClass *class = g_hash_table_lookup(reader->python->classes, GSIZE_TO_POINTER(type));
  if (class) return class;
  class = g_new0(PythonClass, 1);
  class->bases = g_array_new(FALSE, FALSE, sizeof(uint64_t));
  read_class(reader, type, class);
  if (reader->absence) {
    python_class_destroy(class);
    return &unreadable;
  }
  g_hash_table_insert(reader->python->classes, GSIZE_TO_POINTER(type), class);
  return class;
}

static char *qualified_name(Reader *reader, uint64_t type, const char *own) {
  uint64_t module = type_word(reader, type, TYPE_FLAGS) & FLAG_HEAP_TYPE && !strchr(own, '.')
                        ? dict_find(reader, type_word(reader, type, TYPE_DICT), "__module__")
                        : 0;
  if (!module || !(object_flags(reader, module) & FLAG_STRING)) return g_strdup(own);
  uint64_t field = type + reader->layout->object.type_name + reader->layout->class.shared_keys -
                   reader_words(reader, 1);
  g_autofree char *module_name = string_as_name(reader, module);
  g_autofree char *name = string_as_name(reader, reader_word(reader, field));
  return g_strconcat(module_name, ".", name, NULL);
}

char *const *class_names(Reader *reader, const PythonClass *class) {
  if (class->names || reader->absence) return class->names;
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  FOR_EACH_ELEMENT (const uint64_t, base, class->bases) {
    g_autofree char *own = python_type_name(reader, *base);
    g_autofree char *qualified = qualified_name(reader, *base, own);
    g_strv_builder_add(names, strchr(own, '.') ? strrchr(own, '.') + 1 : own);
    g_strv_builder_add(names, qualified);
  }
  if (!reader->absence) ((PythonClass *)class)->names = g_strv_builder_end(names);
  return class->names;
}

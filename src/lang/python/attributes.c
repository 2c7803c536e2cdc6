/* Attributes, found as Python finds them, except that no code is run. */
#include "coreinspect/value/tls.h"
#include "private.h"

enum { FLAG_INLINE_VALUES = 1 << 2, FLAG_MANAGED_DICT = 1 << 4 };

/* A PyMemberDef, in words. */
enum { MEMBER_NAME, MEMBER_TYPE, MEMBER_OFFSET, MEMBER_WORDS = 5, MOST_MEMBERS = 10000 };
/* Two of its types. */
enum { OBJECT = 6, OBJECT_OR_UNSET = 16 };

static Items items_of_any_dict(Reader *reader, uint64_t dict) {
  return dict ? items_of_dict(reader, dict) : (Items){.kind = ITEMS_DICT};
}

/* From 3.11 on, most instances have values without a dict, and their class has the keys. */
static Items managed_attributes(Reader *reader, uint64_t object, const PythonClass *class) {
  enum { IS_VALID = 3 };
  const PythonLayout *layout = reader->layout;
  uint64_t dict = reader_word(reader, object - layout->class.dict_before);
  uint64_t values = 0;
  if (layout->dict.values_have_header) {
    uint64_t own = object + type_word(reader, class->address, TYPE_BASIC_SIZE);
    if (class->flags & FLAG_INLINE_VALUES && reader_uint(reader, own + IS_VALID, 1)) values = own;
  } else if (layout->class.values_before) {
    values = reader_word(reader, object - layout->class.values_before);
  } else if (dict & 1) {
    values = dict + 1;
  }
  if (!values) return items_of_any_dict(reader, dict);
  uint64_t keys =
      reader_word(reader, class->address + layout->object.type_name + layout->class.shared_keys);
  return items_of_values(reader, keys, values);
}

/* Up to 3.12 the thread keeps the values, under the local's key. Later the local keeps them, under
 * a key that the thread's state points to. */
static uint64_t thread_local_dict(Reader *reader, uint64_t local, uint64_t state) {
  enum { KEY, DICTS = 3 };
  const PythonLayout *layout = reader->layout;
  if (!layout->thread.size) {
    g_autofree char *key = string_as_name(reader, object_word(reader, local, KEY));
    uint64_t dict = reader_word(reader, state + layout->thread.handled + reader_words(reader, 1));
    uint64_t holder = dict_find(reader, dict, key);
    return holder ? object_word(reader, holder, 0) : 0;
  }
  Items dicts = items_of_any_dict(reader, object_word(reader, local, DICTS));
  for (uint64_t key, dict; items_next(reader, &dicts, &key, &dict);)
    for (Offset at = layout->thread.handled; at < layout->thread.size;
         at += reader_words(reader, 1))
      if (reader_word(reader, state + at) == key) return dict;
  return 0;
}

Items object_attributes(Reader *reader, uint64_t object) {
  const PythonClass *class = object_class(reader, object);
  if (class->kind == CLASS_THREAD_LOCAL) {
    if (reader->python->inspector) tls_count_lookup(reader->python->inspector);
    uint64_t dict = reader->thread ? thread_local_dict(reader, object, reader->thread->state) : 0;
    if (!dict && !reader->absence) reader->absence = ABSENT_NOT_ALLOCATED;
    return items_of_any_dict(reader, dict);
  }
  if (reader->layout->class.dict_before && class->flags & FLAG_MANAGED_DICT)
    return managed_attributes(reader, object, class);
  int64_t offset = (int64_t)type_word(reader, class->address, TYPE_DICT_OFFSET);
  if (!offset) return (Items){.kind = ITEMS_NONE};
  uint64_t place = object + offset;
  if (offset < 0) {
    uint64_t count = object_word(reader, object, 0);
    uint64_t last = reader_words(reader, 1) - 1;
    uint64_t size = type_word(reader, class->address, TYPE_BASIC_SIZE) +
                    MIN(count, -count) * type_word(reader, class->address, TYPE_ITEM_SIZE);
    place += (size + last) & ~last;
  }
  return items_of_any_dict(reader, reader_word(reader, place));
}

static uint64_t member_word(Reader *reader, uint64_t member, unsigned index) {
  return reader_word(reader, member + reader_words(reader, index));
}

uint64_t class_member(Reader *reader, uint64_t type, unsigned index, GString *name) {
  uint64_t members = type_word(reader, type, TYPE_MEMBERS);
  uint64_t member = members + reader_words(reader, (uint64_t)index * MEMBER_WORDS);
  uint64_t text = members && index < MOST_MEMBERS ? member_word(reader, member, MEMBER_NAME) : 0;
  g_string_truncate(name, 0);
  return text && reader_expect(reader, !process_read_string(reader->python->process, text,
                                                            PYTHON_LONGEST_NAME, name))
             ? member
             : 0;
}

uint64_t member_slot(Reader *reader, uint64_t object, uint64_t member) {
  return reader_int(reader, member + reader_words(reader, MEMBER_TYPE)) == OBJECT_OR_UNSET
             ? reader_word(reader, object + member_word(reader, member, MEMBER_OFFSET))
             : 0;
}

static Value member_value(Reader *reader, uint64_t object, uint64_t member) {
  static const char *const numbers[] = {[0] = "short",
                                        [1] = "int",
                                        [2] = "long",
                                        [3] = "float",
                                        [4] = "double",
                                        [7] = "char",
                                        [10] = "unsigned short",
                                        [11] = "unsigned int",
                                        [12] = "unsigned long",
                                        [14] = "bool",
                                        [17] = "long",
                                        [18] = "unsigned long",
                                        [19] = "long"};
  uint32_t type = reader_int(reader, member + reader_words(reader, MEMBER_TYPE));
  uint64_t place = object + member_word(reader, member, MEMBER_OFFSET);
  if (type == OBJECT || type == OBJECT_OR_UNSET) {
    uint64_t held = reader_word(reader, place);
    if (!held && type == OBJECT)
      python_find_symbol(reader->python->process, "_Py_NoneStruct", &held);
    return object_value(reader, held);
  }
  if (reader->absence || type >= G_N_ELEMENTS(numbers) || !numbers[type])
    return value_absent(NULL, reader->absence ? reader->absence : ABSENT_UNSUPPORTED);
  return value_at(builtin_type(reader->python->inspector, numbers[type]), place);
}

/* Gives the object that the class or a base has by that name. From 3.12 on the built-in types keep
 * their dicts elsewhere, so of those only a `*member` is found. */
static uint64_t find_in_class(Reader *reader, const PythonClass *class, const char *name,
                              uint64_t *member) {
  g_autoptr(GString) own = g_string_new(NULL);
  FOR_EACH_ELEMENT (const uint64_t, base, class->bases) {
    uint64_t dict = type_word(reader, *base, TYPE_DICT);
    uint64_t found = dict_find(reader, dict, name);
    if (found) return found;
    for (unsigned i = 0; !dict && (*member = class_member(reader, *base, i, own)); i++)
      if (strcmp(own->str, name) == 0) return 0;
  }
  return 0;
}

static bool derives_from(const PythonClass *class, uint64_t type) {
  FOR_EACH_ELEMENT (const uint64_t, base, class->bases)
    if (*base == type) return true;
  return false;
}

static Value missing(Reader *reader, const PythonClass *class, const char *name, bool is_computed) {
  char *const *names = class_names(reader, class);
  if (reader->absence) return value_absent(NULL, reader->absence);
  Inspector *inspector = reader->python->inspector;
  return is_computed
             ? value_invalid(inspector, "%s computes %s, and no code is run", names[0], name)
             : value_invalid(inspector, "%s has no stored attribute %s", names[0], name);
}

static Value attribute_of_class(Reader *reader, uint64_t type, const char *name) {
  const PythonClass *class = python_class(reader, type);
  char *const *names = strcmp(name, "__name__") == 0 ? class_names(reader, class) : NULL;
  if (names) return value_from_text(reader->python->inspector, names[0], strlen(names[0]));
  uint64_t found = find_in_class(reader, class, name, &(uint64_t){0});
  return found ? object_value(reader, found) : missing(reader, class, name, false);
}

Value object_attribute(Reader *reader, uint64_t object, const char *name) {
  enum { DESCRIPTOR_OWNER, DESCRIPTOR_MEMBER = 3 };
  const PythonClass *class = object_class(reader, object);
  if (strcmp(name, "__class__") == 0) return object_value(reader, class->address);
  if (class->kind == CLASS_TYPE) return attribute_of_class(reader, object, name);
  uint64_t member = 0;
  uint64_t shared = find_in_class(reader, class, name, &member);
  const PythonClass *descriptor = shared ? object_class(reader, shared) : NULL;
  if (descriptor && descriptor->kind == CLASS_MEMBER &&
      derives_from(class, object_word(reader, shared, DESCRIPTOR_OWNER)))
    member = object_word(reader, shared, DESCRIPTOR_MEMBER);
  if (member) return member_value(reader, object, member);
  if (descriptor && descriptor->kind == CLASS_TUPLE_FIELD) {
    uint64_t index = object_word(reader, shared, 0);
    reader_expect(reader, index < object_length(reader, object, FLAG_TUPLE));
    return object_value(reader, tuple_item(reader, object, index));
  }
  bool is_computed = descriptor && type_word(reader, descriptor->address, TYPE_DESCRIPTOR_GET);
  /* A descriptor that can also set comes before the instance's own attributes. */
  if (is_computed && type_word(reader, descriptor->address, TYPE_DESCRIPTOR_SET))
    return missing(reader, class, name, true);
  uint64_t own = items_find(reader, object_attributes(reader, object), name);
  if (own || (shared && !is_computed)) return object_value(reader, own ? own : shared);
  return missing(reader, class, name, is_computed);
}

uint64_t object_stored(Reader *reader, uint64_t object, const char *name) {
  Value value = object ? object_attribute(reader, object, name) : (Value){0};
  return value_is_object(value) ? value.address : 0;
}

/* What the parts of the CPython reader share. */
#pragma once

#include "layout.h"

struct Python {
  const Process *process;
  PythonRuntime runtime;
  PythonLayout layout;
  GHashTable *threads;      /* PythonThread, by Stack */
  GHashTable *codes;        /* PythonCode, by address */
  GHashTable *classes;      /* PythonClass, by address */
  GHashTable *modules;      /* sys.modules, by interpreter */
  GHashTable *known_names;  /* a set of strings, by class */
  GArray *identities;       /* the range that each native thread's pthread_t lies in */
  GArray *main_states;      /* the addresses of the main interpreter's thread states */
  GArray *interpreters;     /* their addresses */
  GHashTable *thread_names; /* a string, by Thread; NULL until one is asked for */
  Inspector *inspector;
  ObjectModel model;
  uint64_t main_interpreter;
  uint64_t frames_left, links_left, bytes_left;
};

struct PythonCode {
  uint64_t address;
  char *name, *file;
  const char *package_path; /* the end of `file`, or NULL */
  int32_t first_line;
  int64_t first_traceable, size; /* in bytes of instructions */
  GByteArray *lines;
  GPtrArray *sites;
  GHashTable *by_offset; /* PythonSite */
};

/* Reads that stop at the first failure and give 0 from then on, so that a path is checked once. */
typedef struct {
  const Python *python;
  const PythonLayout *layout;
  Absence absence;
  const PythonThread *thread; /* whose thread-locals are meant, or NULL */
} Reader;

static inline Reader reader_of(const Python *python) {
  return (Reader){python, &python->layout, PRESENT, NULL};
}

/* Marks what is being read as corrupt unless `holds`. False if anything has failed. */
static inline bool reader_expect(Reader *reader, bool holds) {
  if (!holds && !reader->absence) reader->absence = ABSENT_CORRUPT;
  return !reader->absence;
}

/* objects.c */

enum {
  PYTHON_LONGEST_NAME = 4096,
  FLAG_HEAP_TYPE = 1 << 9,
  FLAG_TUPLE = 1 << 26,
  FLAG_BYTES = 1 << 27,
  FLAG_STRING = 1 << 28,
  FLAG_DICT = 1 << 29,
  FLAG_EXCEPTION = 1 << 30,
};
#define FLAG_TYPE (1U << 31)

uint64_t reader_uint(Reader *reader, uint64_t address, size_t size);

/* The size of so many words. */
static inline uint64_t reader_words(const Reader *reader, uint64_t count) {
  return count * reader->python->process->word_size;
}

static inline uint64_t reader_word(Reader *reader, uint64_t address) {
  return reader_uint(reader, address, reader_words(reader, 1));
}

static inline int32_t reader_int(Reader *reader, uint64_t address) {
  return (int32_t)reader_uint(reader, address, sizeof(int32_t));
}

/* The word with this index after an object's header. */
static inline uint64_t object_word(Reader *reader, uint64_t object, unsigned index) {
  return reader_word(reader, object + reader->layout->object.header + reader_words(reader, index));
}

uint64_t object_type(Reader *reader, uint64_t object);
uint64_t object_flags(Reader *reader, uint64_t object);
/* Never NULL; the caller frees it. */
char *python_type_name(Reader *reader, uint64_t type);
/* True if the object's type is the built-in one of that name, and not a subclass or a namesake. */
bool object_is(Reader *reader, uint64_t object, const char *type);

/* The length of a tuple, string or bytes object, which must have this flag. */
uint64_t object_length(Reader *reader, uint64_t object, uint64_t flag);
uint64_t tuple_item(Reader *reader, uint64_t tuple, uint64_t index);

static inline uint64_t bytes_contents(const Reader *reader, uint64_t object) {
  return object + reader->layout->object.header + reader_words(reader, 2);
}

/* Appends at most `limit` characters as UTF-8, and gives how many the string has. */
uint64_t string_append(Reader *reader, uint64_t string, uint64_t limit, GString *out);
/* Never NULL; the caller frees it. */
char *string_as_name(Reader *reader, uint64_t string);

bool string_equals(Reader *reader, uint64_t string, const char *text);

/* For an address that nothing vouches for: it has references, and a class that is ready. */
bool object_is_alive(Reader *reader, uint64_t object);

typedef struct {
  uint64_t size, bits; /* the size is 0 above 64 bits */
  bool is_negative;
} PythonInt;

PythonInt int_read(Reader *reader, uint64_t object);

/* classes.c */

/* Words after a type's name. */
typedef enum {
  TYPE_BASIC_SIZE = 1,
  TYPE_ITEM_SIZE,
  TYPE_FLAGS = 18,
  TYPE_MEMBERS = 27,
  TYPE_BASE = 29,
  TYPE_DICT,
  TYPE_DESCRIPTOR_GET,
  TYPE_DESCRIPTOR_SET,
  TYPE_DICT_OFFSET,
  TYPE_MRO = 40,
} TypeWord;

typedef enum {
  CLASS_OTHER,
  CLASS_NONE,
  CLASS_BOOL,
  CLASS_INT,
  CLASS_FLOAT,
  CLASS_STRING,
  CLASS_BYTES,
  CLASS_BYTEARRAY,
  CLASS_TUPLE,
  CLASS_LIST,
  CLASS_SET,
  CLASS_DEQUE,
  CLASS_DICT,
  CLASS_ORDERED_DICT,
  CLASS_TYPE, /* those before it are written as literals */
  CLASS_MODULE,
  CLASS_FUNCTION,
  CLASS_MEMBER,
  CLASS_TUPLE_FIELD,
  CLASS_THREAD_LOCAL,
  CLASS_RLOCK,
  CLASS_TASK,
  CLASS_COROUTINE, /* or an async generator */
  CLASS_GENERATOR,
  CLASS_ASYNC_STEP, /* what `async for` awaits */
} ClassKind;

typedef struct {
  uint64_t address, flags;
  ClassKind kind;   /* of the built-in type that it is or extends */
  bool is_built_in; /* it is that type itself */
  GArray *bases;    /* addresses, in the order in which attributes are sought; its own is first */
  char **names;     /* see class_names */
} PythonClass;

uint64_t type_word(Reader *reader, uint64_t type, TypeWord word);
/* Never NULL. */
const PythonClass *python_class(Reader *reader, uint64_t type);
void python_class_destroy(PythonClass *class);
/* As ObjectModel.class_names. */
char *const *class_names(Reader *reader, const PythonClass *class);

static inline const PythonClass *object_class(Reader *reader, uint64_t object) {
  return python_class(reader, object_type(reader, object));
}

/* items.c */

/* A walk through a container. */
typedef struct {
  enum { ITEMS_NONE, ITEMS_ARRAY, ITEMS_DEQUE, ITEMS_SET, ITEMS_DICT, ITEMS_ORDERED_DICT } kind;
  uint64_t count, given;
  uint64_t table, slots, stride, position;
  uint64_t values, order, order_step;
  uint64_t node, searched;
} Items;

static inline bool items_are_pairs(const Items *items) { return items->kind >= ITEMS_DICT; }

Items items_of(Reader *reader, uint64_t object);
Items items_of_dict(Reader *reader, uint64_t dict);
Items items_of_values(Reader *reader, uint64_t keys, uint64_t values);
/* Only a dict has a `*value`. */
bool items_next(Reader *reader, Items *items, uint64_t *key, uint64_t *value);
/* These give 0 if no key is that string. */
uint64_t items_find(Reader *reader, Items items, const char *name);
uint64_t dict_find(Reader *reader, uint64_t dict, const char *name);

/* attributes.c */

/* What vars() would give. */
Items object_attributes(Reader *reader, uint64_t object);
/* The description of one of a type's own slots, and its name; 0 after the last. */
uint64_t class_member(Reader *reader, uint64_t type, unsigned index, GString *name);
/* What the object holds in one of its __slots__; 0 if it is unset, or another kind of member. */
uint64_t member_slot(Reader *reader, uint64_t object, uint64_t member);
Value object_attribute(Reader *reader, uint64_t object, const char *name);
/* The attribute if it is an object, else 0. So is any attribute of 0. */
uint64_t object_stored(Reader *reader, uint64_t object, const char *name);

/* code.c: these give NULL if the reader fails. */

PythonCode *python_code_of(Python *python, Reader *reader, uint64_t frame);
const PythonSite *python_site_at(Python *python, Reader *reader, PythonCode *code, int64_t offset);
const PythonSite *python_site_of(Python *python, Reader *reader, uint64_t frame);
void python_code_destroy(PythonCode *code);

/* From the other files of this folder. */

/* Fills in the runtime's version, and gives its minor number if that is of Python 3, else 0. */
unsigned python_find_version(Python *python, Bytes runtime);
bool python_find_symbol(const Process *process, const char *name, uint64_t *address);
void python_read_threads(Python *python, uint64_t runtime, const GPtrArray *stacks);
/* Appends the frames of one thread state, and says why they end. */
Absence python_read_frames(Python *python, uint64_t state, GArray *frames);
void python_read_exceptions(Python *python, uint64_t state, PythonThread *thread);
/* True for python3.11 or libpython3.11.so, which hold nothing but the interpreter. */
bool python_is_whole_module(const Module *module);
/* Absent if the reader has failed or the object is 0. */
Value object_value(Reader *reader, uint64_t object);
/* 0 if it is not loaded. */
uint64_t python_module(Reader *reader, const char *name);
/* A local without a value is found, as 0. */
bool python_find_variable(Reader *reader, const PythonFrame *frame, const char *name,
                          uint64_t *object);
bool python_code_has_name(const Python *python, const PythonClass *class, uint64_t name);
/* The native thread with this pthread_t, or NULL. */
const Thread *python_thread_with_id(const Python *python, uint64_t pthread);
/* The roles of each Frame of the thread's stack. The caller frees the array. */
uint8_t *python_find_roles(const Python *python, const PythonThread *thread);
void python_add_site_fields(Row *row, const PythonSite *site);
void python_add_tasks(Python *python, const SectionRequest *request, GPtrArray *sections);
/* False if a limit has cut it. */
bool python_format_object(Reader *reader, uint64_t object, const FormatOptions *options,
                          GString *out);

/* What the parts of the CPython reader share. */
#pragma once

#include "layout.h"

struct Python {
  const Process *process;
  PythonRuntime runtime;
  PythonLayout layout;
  GHashTable *threads; /* PythonThread, by Stack */
  GHashTable *codes;   /* PythonCode, by address */
  uint64_t frames_left, links_left, bytes_left;
};

struct PythonCode {
  uint64_t address;
  char *name, *file;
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
} Reader;

static inline Reader reader_of(const Python *python) {
  return (Reader){python, &python->layout, PRESENT};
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

/* code.c: these give NULL if the reader fails. */

PythonCode *python_code_of(Python *python, Reader *reader, uint64_t frame);
const PythonSite *python_site_at(Python *python, Reader *reader, PythonCode *code, int64_t offset);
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
/* False if a limit has cut it. */
bool python_format_object(Reader *reader, uint64_t object, const FormatOptions *options,
                          GString *out);

/* Typed values of the dead process. A value that cannot be had carries its reason, and every
 * operation passes that on, so a chain of operations needs one check, at its end. */
#pragma once

#include "coreinspect/code/reader.h"
#include "coreinspect/debuginfo/names.h"
#include "coreinspect/unwind/stack.h"

/* Reads values, and owns what they point to. */
typedef struct Inspector Inspector;
typedef struct ObjectModel ObjectModel;

typedef enum {
  VALUE_IN_MEMORY,
  VALUE_IMMEDIATE, /* from registers, constants or arithmetic */
  VALUE_POINTS_TO, /* a pointer that optimization removed, to `items[0]` */
  VALUE_TEXT,      /* made by an expression; it has no type */
  VALUE_LIST,      /* likewise */
  VALUE_OBJECT,    /* of a language's runtime, at `address`; likewise */
} ValueForm;

typedef struct Value Value;
struct Value {
  Type *type; /* NULL if unknown, as for a symbol without DWARF */
  Absence absence;
  ValueForm form;
  uint64_t address;
  size_t size; /* of `bytes`, `text` or `items` */
  union {
    const uint8_t *bytes; /* VALUE_IMMEDIATE */
    const Stack *stack;   /* VALUE_OBJECT: the thread that it was reached from, or NULL */
  };
  const uint8_t *known; /* which of their bits are; NULL if all */
  Absence gap;          /* why the others are not, or why a text or a list ends early */
  union {
    const Value *items;
    const ObjectModel *model;
  };
  const char *text; /* VALUE_TEXT, or what is wrong with an ABSENT_INVALID one */
  size_t column;    /* where in its expression that is, from 1; or 0 */
};

/* Where a question is asked: in a thread, and perhaps in one of its source frames. */
typedef struct {
  const Stack *stack;
  const Frame *frame; /* may be NULL; a source frame without it has types but no values */
  const SourceFrame *source;
} Position;

uint32_t position_number(Position position);
Position position_at(const Stack *stack, uint32_t frame_number);

Inspector *inspector_create(DebugInfo *info);
void inspector_destroy(Inspector *inspector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inspector, inspector_destroy)
DebugInfo *inspector_debug_info(const Inspector *inspector);
const Process *inspector_process(const Inspector *inspector);

static inline Type *builtin_type(const Inspector *inspector, const char *name) {
  return type_builtin(inspector_debug_info(inspector), name);
}

/* As debug_info_find_global and debug_info_find_type, but each question is answered once. */
bool inspector_find_global(Inspector *inspector, const char *name, const NameContext *context,
                           Global *global);
Type *inspector_find_type(Inspector *inspector, const char *name, const NameContext *context);
bool inspector_find_variable(Inspector *inspector, const GPtrArray *modules, const char *pattern,
                             Global *global);

CodeReader *inspector_code(const Inspector *inspector);
/* A regular expression, which is compiled once. */
GRegex *inspector_pattern(Inspector *inspector, const char *text, GError **error);

/* Counts the searches and summaries that left something out, for whoever began them to report. */
void inspector_note_gap(Inspector *inspector);
uint64_t inspector_gap_count(const Inspector *inspector);

/* Making values. */

static inline Value value_absent(Type *type, Absence absence) {
  return (Value){.type = type, .absence = absence};
}
Value value_invalid(Inspector *inspector, const char *format, ...) G_GNUC_PRINTF(2, 3);
Value value_at(Type *type, uint64_t address);
/* The bytes are as the process would have them. */
Value value_from_bytes(Inspector *inspector, Type *type, const uint8_t *bytes, size_t size);
Value value_from_real(Inspector *inspector, Type *type, long double number);
Value value_from_integer(Inspector *inspector, Type *type, WideWord number);
Value value_from_bool(Inspector *inspector, bool truth);
Value value_from_size(Inspector *inspector, uint64_t size);
Value value_from_text(Inspector *inspector, const char *text, size_t length);
/* Absent for NULL. */
Value value_from_string(Inspector *inspector, const char *text);
Value value_from_list(Inspector *inspector, const Value *items, size_t count);

Value value_of_variable(Inspector *inspector, Position position, const Variable *variable);
Value value_of_global(Inspector *inspector, Position position, const Global *global);

/* The argument or local with this name. False if the frame has none. */
bool value_of_local(Inspector *inspector, Position position, const char *name, Value *value);

/* Reading them. */

Absence value_read(Inspector *inspector, Value value, uint64_t offset, uint8_t *buffer,
                   size_t size);
/* The unsigned integer in `size` bytes at `offset`, at most sixteen, whatever the value's type. */
Absence value_read_uint(Inspector *inspector, Value value, uint64_t offset, size_t size,
                        WideWord *number);
/* Whether its first byte can be read. */
Absence value_probe(Inspector *inspector, Value value);

/* The number that a runtime's object stands for; of any other value, its referent. */
Value value_as_number(Inspector *inspector, Value value);

/* An integer, enum, bool or pointer, extended by its sign. */
Absence value_wide_integer(Inspector *inspector, Value value, WideWord *number);
Absence value_integer(Inspector *inspector, Value value, uint64_t *number);
Absence value_real(Inspector *inspector, Value value, long double *number);

/* Taking them apart. */

/* What lies `offset` bytes into the value, as a `type`. */
Value value_part(Value value, uint64_t offset, Type *type);

/* The value itself, or what it refers to if it is a reference. */
Value value_referent(Inspector *inspector, Value value);

/* What a plain pointer points to, moved on by `index` elements. */
Value value_pointee(Inspector *inspector, Value pointer, int64_t index);

Value value_of_member(Inspector *inspector, Value object, const Member *member);

/* A member by name, also of a base or of an anonymous member. False if there is none; if several
 * bases have one, the first is given and `*is_ambiguous` (which may be NULL) is set. */
bool value_find_member(Inspector *inspector, Value object, const char *name, Value *member,
                       bool *is_ambiguous);

/* Follows names joined by "."; of paths joined by "|", the first that the type has. */
Value value_path(Inspector *inspector, Value object, const char *paths);

/* The base class of the object whose name `is_wanted` accepts, the object's own class included. */
bool value_find_base(Inspector *inspector, Value object, bool (*is_wanted)(Type *, const void *),
                     const void *data, Value *base);

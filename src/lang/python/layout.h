/* Where one version of CPython keeps what is read here, as byte offsets on a little-endian 64-bit
 * CPU. The rest of the reader asks whether a field exists, never which version this is. */
#pragma once

#include "lines.h"

typedef uint32_t Offset;

/* Fields marked "optional" are 0 in a version that lacks them; none of them is ever first. */
typedef struct {
  struct {
    Offset interpreters;
    Offset gil; /* optional: one for the process */
  } runtime;
  struct {
    Offset next, threads;
    Offset gil; /* optional: a pointer */
  } interpreter;
  struct {
    Offset holder, locked;
    bool can_be_disabled;
  } gil;
  struct {
    Offset next, interpreter, pthread;
    Offset tid;                           /* optional */
    Offset frame;                         /* optional: otherwise the activation has it */
    Offset activation;                    /* optional */
    Offset raised_type, raised_traceback; /* optional: otherwise the value has them */
    Offset raised, handled;
    Offset size; /* optional: given if the state has the key of its thread-locals */
  } thread;
  /* A record on the native stack for each call of the evaluation loop: CPython's "cframe". */
  struct {
    Offset previous, frame;
    bool runs_one_frame;
  } activation;
  struct {
    Offset value, previous;
  } handled;
  struct {
    Offset previous, code, instruction, locals;
    Offset globals, builtins, namespace;
    Offset owner;         /* optional */
    Offset code_copy;     /* optional: which of the code's copies this thread runs */
    Offset in_object;     /* optional: where a frame object points to its frame */
    uint8_t entry_owner;  /* from this owner up, a frame only marks a call of the loop; or 0 */
    uint8_t index_unit;   /* bytes for each step of an instruction index; 0 for a pointer */
    uint8_t pointer_tags; /* low bits that are not part of a reference */
  } frame;
  struct {
    Offset name, file, first_line, lines, names;
    Offset cell_names, free_names;                       /* optional: otherwise `names` has them */
    Offset kinds, instructions, first_traceable, copies; /* optional */
    Offset used_names, in_function;
    LineEncoding line_encoding;
  } code;
  struct {
    Offset header; /* the size of what every object starts with */
    Offset type, type_name, type_flags, tuple_items, exception_traceback;
    bool has_tagged_integers;
  } object;
  struct {
    Offset state, ascii_size, compact_size;
    uint8_t kind_bit;
  } string;
  struct {
    Offset shared_keys; /* in a heap type, from its name; its qualified name comes just before */
    Offset dict_before, values_before; /* optional: how far before an instance these pointers lie */
  } class;
  struct {
    bool has_compact_keys, values_have_header;
  } dict;
  struct {
    Offset frame; /* optional: otherwise it points to a frame object, which has the state */
    Offset state; /* optional: otherwise a frame has no stack top while it runs */
    Offset stack_top;
    Offset stack_base; /* optional: otherwise a count starts at the locals */
    uint8_t first_suspended, suspended_states, awaited_depth;
    bool counts_stack; /* the top is a count and not a pointer */
  } generator;
  bool rlock_is_parked_on; /* it has no semaphore of its own */
} PythonLayout;

/* `runtime` holds the start of _PyRuntime. ABSENT_UNSUPPORTED for a version or a platform that is
 * not known. */
Absence python_layout_for(unsigned minor_version, Bytes runtime, PythonLayout *layout);

/* The PY_VERSION_HEX in the interpreter's own table of offsets, or 0 if it has none. */
uint32_t python_declared_version(Bytes runtime);

/* Where DWARF says that a value is, and what the expression machine needs to know of a frame. */
#pragma once

#include "coreinspect/debuginfo/debug_info.h"

typedef struct Variable Variable;

/* What a function was given when it was called. */
typedef struct {
  unsigned register_number;
  const void *parameter; /* if set, a parameter that optimization stopped passing */
  bool is_dereferenced;  /* the question is what the register pointed to */
} EntryKey;

typedef struct FrameContext FrameContext;
struct FrameContext {
  const Process *process;
  const Registers *registers; /* NULL for a global */
  Bytes vector_registers;
  uint64_t cfa; /* 0 if unknown */
  Scope *scope;
  /* Each may be NULL. The first gives a scratch register as the innermost callee has it. */
  bool (*spared_register)(const FrameContext *context, unsigned number, uint64_t *value);
  Absence (*entry_value)(const FrameContext *context, EntryKey key, WideWord *value);
  Absence (*thread_local_address)(const FrameContext *context, Module *module, uint64_t offset,
                                  uint64_t *address);
};

typedef enum { PIECE_ABSENT, PIECE_MEMORY, PIECE_WORD, PIECE_BYTES, PIECE_POINTER } PieceKind;

typedef struct {
  PieceKind kind;
  uint64_t bit_size; /* 0: all of the value */
  uint64_t bit_offset;
  Absence absence;
  uint64_t address; /* PIECE_MEMORY; for PIECE_POINTER, the offset into `target` */
  WideWord word;    /* PIECE_WORD */
  unsigned word_size;
  Bytes bytes;            /* PIECE_BYTES */
  const Variable *target; /* PIECE_POINTER: it points to a variable that has no address */
} Piece;

enum { LOCATION_MAX_PIECES = 64 };

typedef struct {
  unsigned count;
  Piece pieces[LOCATION_MAX_PIECES];
} Location;

#pragma once

#include "coreinspect/image/core.h"

typedef struct {
  uint32_t type;
  Bytes owner, data;
} Note;

/* Takes the next note of a PT_NOTE segment; false if it is not whole. */
bool note_next(Cursor *notes, uint64_t alignment, Note *note);

/* The data of the first such note, or nothing. */
Bytes notes_find(Bytes notes, uint64_t alignment, const char *owner, uint32_t type);
Bytes notes_find_build_id(Bytes notes, uint64_t alignment);

/* Fills in the threads, signal, mappings and process facts of `core`. */
void core_read_notes(Core *core, Bytes notes);

/* Once all notes are read: puts first the thread that took the signal, and fills in the details. */
void core_find_signalled_thread(Core *core);

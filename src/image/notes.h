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

/* The notes that coreinspect adds to the cores that it writes. docs/small-cores.md has their form.
 */
#define OWN_NOTES "COREINSPECT"
enum { NOTE_SHRUNK_LAYOUT = 0x43490001, NOTE_LIVE_FACTS = 0x43490002 };

bool note_is_from(const Note *note, const char *owner);
void core_read_live_facts(Core *core, Bytes data);
/* Once all segments are read: those of a shrunk core are only pieces of the process's own. */
void core_read_shrunk_layout(Core *core);

/* Once all notes are read: puts first the thread that took the signal, and fills in the details. */
void core_find_signalled_thread(Core *core);

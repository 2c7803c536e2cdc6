/* Writing cores, in the word size and byte order of their process. */
#pragma once

#include <gelf.h>

#include "coreinspect/image/source.h"

void note_append(GString *notes, Platform platform, const char *owner, uint32_t type, Bytes data);

/* The ELF header, the segment table and the notes. Gives each of `loads`, which are GElf_Phdr, its
 * offset after those, and returns the size of the whole core. */
uint64_t core_head_append(GString *out, const Arch *arch, uint32_t elf_flags, const GString *notes,
                          GArray *loads, uint64_t alignment);

typedef struct {
  int32_t tid; /* as the process itself knows it */
  char *name;
  /* The pc is 0, unless it could not be stopped and these are all that is known of it. */
  uint64_t pc, sp;
  int32_t system_call; /* or -1 */
  uint64_t arguments[SYSTEM_CALL_ARGUMENTS];
} ThreadFacts;

/* `threads` holds ThreadFacts. */
void live_facts_append(GString *notes, Platform platform, const LiveFacts *facts,
                       const GArray *threads);

/* Reads more notes into the core, which takes them over and keeps them when it is shrunk. */
void core_add_notes(Core *core, GBytes *notes);

/* A core with the notes and the recorded memory of this one. The caller frees it. */
GString *core_shrink(const Core *core);
/* The most that it takes besides core_recorded_size. */
uint64_t core_shrunk_head_size(const Core *core);

#include "coreinspect/image/search.h"

#include "coreinspect/image/source.h"

enum { CHUNK = 1 << 16 };

/* The end of the segment or mapping at `address`, or else the start of the next. */
static uint64_t next_boundary(const Core *core, uint64_t address) {
  const Segment *segment = core_segment_from(core, address);
  if (segment && range_contains(segment->range, address)) return segment->range.end;
  const Mapping *mapping = ranges_find(core->mappings, address);
  guint next = ranges_after(core->mappings, address);
  return MIN(segment ? segment->range.start : UINT64_MAX,
             mapping                      ? mapping->range.end
             : next < core->mappings->len ? g_array_index(core->mappings, Mapping, next).range.start
                                          : UINT64_MAX);
}

/* A binary's segment may start in the middle of its first page. */
static uint64_t next_load(const Process *process, uint64_t address) {
  const Module *module = process_module_at(process, address);
  uint64_t next = UINT64_MAX;
  if (module)
    FOR_EACH_HEADER (load, module, PT_LOAD)
      if (module->bias + load->p_vaddr > address) next = MIN(next, module->bias + load->p_vaddr);
  return next;
}

/* Reserved address space holds nothing, and nor does the rest of a binary's read-only page. */
static bool is_loss(const Process *process, uint64_t address, Absence absence) {
  const Segment *segment = core_segment_at(process->core, address);
  const Module *module = process_module_at(process, address);
  bool is_padding = module && module->file && !module_load_at(module, address);
  return absence != ABSENT_UNMAPPED && !is_padding && (!segment || segment->flags & PF_R);
}

uint64_t process_search(const Process *process, Range range, Bytes wanted, guint most,
                        GArray *found) {
  g_autofree uint8_t *buffer = g_malloc(CHUNK + wanted.size);
  uint64_t unread = 0;
  size_t kept = 0; /* the end of the chunk before, in which a match may have begun */
  for (uint64_t at = range.start, size = 0; at < range.end && found->len < most; at += size) {
    uint64_t rest = MIN(next_boundary(process->core, at), range.end) - at;
    rest = MIN(rest, next_load(process, at) - at);
    Absence absence = process_probe(process, at);
    size = absence ? rest : MIN(rest, CHUNK);
    /* A small core keeps single blocks. */
    if (!absence && process_read(process, at, buffer + kept, size)) {
      size = MIN(size, RECORDED_BLOCK_SIZE - at % RECORDED_BLOCK_SIZE);
      absence = process_read(process, at, buffer + kept, size);
    }
    if (absence) {
      unread += is_loss(process, at, absence) ? size : 0;
      kept = 0;
      continue;
    }
    const uint8_t *end = buffer + kept + size;
    for (const uint8_t *match = buffer;
         found->len < most && (match = memmem(match, end - match, wanted.data, wanted.size));
         match++) {
      uint64_t address = at - kept + (match - buffer);
      g_array_append_val(found, address);
    }
    kept = MIN(kept + size, wanted.size - 1);
    memmove(buffer, end - kept, kept);
  }
  return unread;
}

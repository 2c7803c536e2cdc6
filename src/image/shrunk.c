/* Writes and reads a shrunk core. What it leaves out has no PT_LOAD, since debuggers read zeros
 * from one that is empty. So a note has to say how the process's memory was laid out. */
#include "core_private.h"
#include "coreinspect/image/write.h"
#include "elf_records.h"
#include "encoder.h"
#include "notes.h"

enum { LAYOUT_IS_UNCHECKED = 1, DATA_ALIGNMENT = 16 };

static void append_layout(GString *notes, const Core *core) {
  g_autoptr(GString) data = g_string_new(NULL);
  Encoder encoder = {data, core->arch->platform};
  encode_uint(encoder, core->size, 8);
  encode_uint(encoder, core->expected_size, 8);
  encode_uint(encoder, core->is_unchecked ? LAYOUT_IS_UNCHECKED : 0, 4);
  FOR_EACH_ELEMENT (const StoredSegment, stored, core->memory->segments) {
    encode_word(encoder, stored->segment.range.start);
    encode_word(encoder, stored->segment.range.end - stored->segment.range.start);
    encode_word(encoder, stored->dumped);
    encode_word(encoder, stored->held);
    encode_uint(encoder, stored->segment.flags, 4);
  }
  note_append(notes, encoder.platform, OWN_NOTES, NOTE_SHRUNK_LAYOUT, bytes_of_string(data));
}

static StoredSegment take_layout_entry(Cursor *cursor) {
  StoredSegment stored = {.segment.range.start = cursor_word(cursor)};
  uint64_t size = cursor_word(cursor);
  stored.segment.range.end = stored.segment.range.start + size;
  stored.dumped = cursor_word(cursor);
  uint64_t held = cursor_word(cursor);
  stored.held = MIN(held, size);
  stored.segment.flags = cursor_uint(cursor, 4);
  return stored;
}

void core_read_shrunk_layout(Core *core) {
  CoreMemory *memory = core->memory;
  if (memory->notes->len != 1) return;
  /* It is the first note, so that a cut takes it last, and other cores are not searched. */
  Cursor notes = cursor_over(core_notes(core, 0));
  Note note;
  if (!note_next(&notes, 4, &note) || !note_is_from(&note, OWN_NOTES) ||
      note.type != NOTE_SHRUNK_LAYOUT)
    return;
  Cursor cursor = cursor_over(note.data);
  uint64_t size = cursor_uint(&cursor, 8);
  uint64_t expected_size = cursor_uint(&cursor, 8);
  core->is_unchecked |= cursor_uint(&cursor, 4) & LAYOUT_IS_UNCHECKED;
  if (core->size == core->expected_size) {
    core->size = size;
    core->expected_size = expected_size;
  }
  core->is_shrunk = true;
  memory->pieces = memory->segments;
  memory->segments = g_array_new(FALSE, FALSE, sizeof(StoredSegment));
  for (StoredSegment stored; stored = take_layout_entry(&cursor), !cursor.failed;)
    if (stored.segment.range.start < stored.segment.range.end)
      g_array_append_val(memory->segments, stored);
  ranges_sort(memory->segments);
}

static GString *gather_notes(const Core *core) {
  GString *notes = g_string_new(NULL);
  Encoder encoder = {notes, core->arch->platform};
  append_layout(notes, core);
  for (guint i = 0; i < core->memory->notes->len; i++) {
    Cursor cursor = cursor_over(core_notes(core, i));
    const uint8_t *start = cursor.at;
    for (Note note; note_next(&cursor, 4, &note); start = cursor.at) {
      if (note_is_from(&note, OWN_NOTES) && note.type == NOTE_SHRUNK_LAYOUT) continue;
      encode_bytes(encoder, bytes_of(start, cursor.at - start));
      encode_padding(encoder, 4);
    }
  }
  return notes;
}

/* Adds what was recorded of the segment to `data`, and a PT_LOAD for each run of that to `loads`.
 */
static void add_pieces(const Core *core, const StoredSegment *stored, GArray *runs, GArray *loads,
                       GString *data) {
  Range range = stored->segment.range;
  for (guint i = MAX(ranges_after(runs, range.start), 1) - 1; i < runs->len; i++) {
    Range run = g_array_index(runs, Range, i);
    if (run.start >= range.end) break;
    uint64_t start = MAX(run.start, range.start);
    Bytes bytes = segment_view(core, stored, start, run.end - MIN(start, run.end));
    GElf_Phdr load = {PT_LOAD, stored->segment.flags, .p_vaddr = start, .p_filesz = bytes.size,
                      .p_memsz = bytes.size};
    if (bytes.size) g_array_append_val(loads, load);
    encode_bytes((Encoder){.out = data}, bytes);
  }
}

GString *core_shrink(const Core *core) {
  g_autoptr(GArray) runs = core_recorded_ranges(core);
  g_autoptr(GArray) loads = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
  GString *data = g_string_sized_new(core_recorded_size(core));
  FOR_EACH_ELEMENT (const StoredSegment, stored, core->memory->segments) {
    Range range = stored->segment.range;
    add_pieces(core, stored, runs, loads, data);
    /* Debuggers take these from the files, and want to know that they are mapped. */
    GElf_Phdr load = {PT_LOAD, stored->segment.flags, .p_vaddr = range.start,
                      .p_memsz = range.end - range.start};
    if (!stored->dumped && ranges_find(core->mappings, range.start))
      g_array_append_val(loads, load);
  }
  g_autoptr(GString) notes = gather_notes(core);
  g_autoptr(GString) head = g_string_new(NULL);
  core_head_append(head, core->arch, core->memory->elf_flags, notes, loads, DATA_ALIGNMENT);
  return g_string_prepend_len(data, head->str, (gssize)head->len);
}

uint64_t core_shrunk_head_size(const Core *core) {
  Platform platform = core->arch->platform;
  g_autoptr(GString) notes = gather_notes(core);
  return elf_header_size(platform) + elf_section_size(platform) + notes->len +
         (core->memory->segments->len + 1) * elf_segment_size(platform) + DATA_ALIGNMENT;
}

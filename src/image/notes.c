#include "notes.h"

#include <gelf.h>

#include "core_private.h"
#include "coreinspect/image/write.h"

static void skip_padding(Cursor *notes, uint64_t used, uint64_t alignment) {
  cursor_take(notes, MIN(-used & (alignment - 1), notes->left));
}

bool note_next(Cursor *notes, uint64_t alignment, Note *note) {
  alignment = alignment == 8 ? 8 : 4;
  uint64_t owner_size = cursor_uint(notes, 4);
  uint64_t data_size = cursor_uint(notes, 4);
  note->type = cursor_uint(notes, 4);
  note->owner = cursor_take(notes, owner_size);
  skip_padding(notes, sizeof(GElf_Nhdr) + owner_size, alignment);
  note->data = cursor_take(notes, data_size);
  skip_padding(notes, data_size, alignment);
  return !notes->failed;
}

bool note_is_from(const Note *note, const char *owner) {
  return bytes_equal(note->owner, bytes_of(owner, strlen(owner) + 1));
}

Bytes notes_find(Bytes notes, uint64_t alignment, const char *owner, uint32_t type) {
  Cursor cursor = cursor_over(notes);
  for (Note note; note_next(&cursor, alignment, &note);)
    if (note.type == type && note_is_from(&note, owner)) return note.data;
  return (Bytes){0};
}

Bytes notes_find_build_id(Bytes notes, uint64_t alignment) {
  return notes_find(notes, alignment, "GNU", NT_GNU_BUILD_ID);
}

/* The kernel's elf_prstatus: the signal, two masks, four ids and four two-word times. */
static void read_thread(Core *core, Bytes status, Cursor rest) {
  enum { SIGNAL = 12, MASKS = 16, IDS_SIZE = 16 };
  uint64_t word = status.platform.word_size;
  uint64_t ids = MASKS + 2 * word;
  Thread thread = {.tid = (int32_t)bytes_uint(status, ids, 4), .cpu.system_call = -1};
  thread.blocked_signals = bytes_uint(status, MASKS + word, word);
  thread.number = core->threads->len + 1;
  thread.status = bytes_slice(status, ids + IDS_SIZE + 8 * word, status.size);
  thread.notes = cursor_take(&rest, rest.left);
  if (!core->arch->read_status(thread.status, &thread.cpu)) return;
  if (core->threads->len == 0) core->signal.number = (int)bytes_uint(status, SIGNAL, 2);
  g_array_append_val(core->threads, thread);
}

/* The notes that follow a thread's NT_PRSTATUS are its own. */
static void add_to_thread(const Arch *arch, const Note *note, Thread *thread) {
  if (note_is_from(note, "LINUX") && note->type && note->type == arch->thread_pointer_note)
    thread->cpu.thread_pointer = bytes_uint(note->data, 0, arch->platform.word_size);
  if (arch->read_note && (note_is_from(note, "CORE") || note_is_from(note, "LINUX")))
    arch->read_note(note->type, note->data, &thread->cpu);
  if (note_is_from(note, "CORE") && note->type == NT_SIGINFO) thread->siginfo = note->data;
  if (note_is_from(note, "CORE") && note->type == NT_FPREGSET)
    thread->vector_registers =
        bytes_slice(note->data, arch->vector_area_offset,
                    (uint64_t)arch->vector_register_count * ARCH_VECTOR_SIZE);
}

Bytes thread_find_note(const Thread *thread, uint32_t type) {
  Cursor cursor = cursor_over(thread->notes);
  for (Note note; note_next(&cursor, 4, &note);) {
    if (!note_is_from(&note, "CORE") && !note_is_from(&note, "LINUX")) continue;
    if (note.type == NT_PRSTATUS) break;
    if (note.type == type) return note.data;
  }
  return (Bytes){0};
}

/* The start of elf_prpsinfo differs between CPUs, but it ends with four ids and two strings. */
static void read_process_info(Core *core, Bytes info) {
  enum { IDS_SIZE = 16, NAME_SIZE = 16, ARGS_SIZE = 80, TAIL = IDS_SIZE + NAME_SIZE + ARGS_SIZE };
  if (core->command || info.size < TAIL + 3U * info.platform.word_size) return;
  Cursor tail = cursor_at(info, info.size - TAIL);
  core->pid = (int32_t)bytes_uint(cursor_take(&tail, IDS_SIZE), 0, 4);
  core->command = g_strndup((const char *)cursor_take(&tail, NAME_SIZE).data, NAME_SIZE);
  core->command_line = g_strchomp(g_strndup((const char *)tail.at, ARGS_SIZE));
}

/* gcore gives all threads one signal number, and each its own siginfo. For those that gdb stopped
 * itself, that is of SIGSTOP. */
static int claim_to_signal(const SignalInfo *own, int shared) {
  if (!own->has_details) return 0;
  if (own->number == shared) return signal_dumps_core(shared) ? 3 : 1;
  return !signal_dumps_core(shared) && signal_is_fault(own->number) && own->code > 0 ? 2 : 0;
}

void core_find_signalled_thread(Core *core) {
  int shared = core->signal.number;
  int best = 0;
  guint chosen = 0;
  for (guint i = 0; i < core->threads->len; i++) {
    SignalInfo own = signal_info_parse(g_array_index(core->threads, Thread, i).siginfo);
    int claim = claim_to_signal(&own, shared);
    if (claim <= best) continue;
    best = claim;
    chosen = i;
    core->signal = own;
  }
  if (!chosen) return;
  Thread thread = g_array_index(core->threads, Thread, chosen);
  g_array_remove_index(core->threads, chosen);
  g_array_prepend_val(core->threads, thread);
}

static void read_mappings(Core *core, Bytes data) {
  uint64_t entry_size = 3 * (uint64_t)data.platform.word_size;
  Cursor paths = cursor_over(data);
  uint64_t count = cursor_word(&paths);
  uint64_t page_size = cursor_word(&paths);
  if (count > paths.left || count * entry_size > paths.left) return;
  Cursor entries = cursor_over(cursor_take(&paths, count * entry_size));
  while (entries.left) {
    Mapping mapping;
    mapping.range.start = cursor_word(&entries);
    mapping.range.end = cursor_word(&entries);
    mapping.file_offset = cursor_word(&entries) * page_size;
    mapping.path = cursor_string(&paths);
    if (paths.failed) break;
    /* Such a name is TYPE:[...], as in anon_inode:[io_uring] or socket:[4711]. */
    mapping.is_of_kernel = mapping.path[0] != '/' && strchr(mapping.path, ':');
    if (mapping.range.start < mapping.range.end) g_array_append_val(core->mappings, mapping);
  }
}

void core_add_notes(Core *core, GBytes *notes) {
  g_ptr_array_add(core->memory->notes, notes);
  Cursor cursor = cursor_over(core_notes(core, core->memory->notes->len - 1));
  for (Note note; note_next(&cursor, 4, &note);) {
    core->is_by_gdb |= note_is_from(&note, "GDB");
    core->is_of_kernel |= note_is_from(&note, "VMCOREINFO") || note_is_from(&note, "QEMU");
    if (core->threads->len)
      add_to_thread(core->arch, &note,
                    &g_array_index(core->threads, Thread, core->threads->len - 1));
    /* It has the mask for data, and then that for code. */
    if (note_is_from(&note, "LINUX") && note.type && note.type == core->arch->signature_mask_note)
      core->signature_bits = bytes_uint(note.data, sizeof(uint64_t), sizeof(uint64_t));
    if (note_is_from(&note, OWN_NOTES) && note.type == NOTE_LIVE_FACTS)
      core_read_live_facts(core, note.data);
    if (!note_is_from(&note, "CORE")) continue;
    switch (note.type) {
      case NT_PRSTATUS: read_thread(core, note.data, cursor); break;
      case NT_PRPSINFO: read_process_info(core, note.data); break;
      case NT_AUXV: core->auxv = note.data; break;
      case NT_FILE: read_mappings(core, note.data); break;
      default: break;
    }
  }
}

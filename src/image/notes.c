#include "notes.h"

#include <elf.h>

/* Offsets in the kernel's elf_prstatus and elf_prpsinfo, which all 64-bit CPUs share. */
enum { STATUS_SIGNAL = 12, STATUS_TID = 32, STATUS_REGISTERS = 112 };
enum { INFO_PID = 24, INFO_NAME = 40, INFO_NAME_SIZE = 16, INFO_ARGS = 56, INFO_ARGS_SIZE = 80 };

typedef struct {
  uint32_t type;
  Bytes owner, data;
} Note;

static void skip_padding(Cursor *notes, uint64_t used, uint64_t alignment) {
  cursor_take(notes, MIN(-used & (alignment - 1), notes->left));
}

/* Takes the next whole note of a PT_NOTE segment. */
static bool note_next(Cursor *notes, uint64_t alignment, Note *note) {
  alignment = alignment == 8 ? 8 : 4;
  uint64_t owner_size = cursor_uint(notes, 4);
  uint64_t data_size = cursor_uint(notes, 4);
  note->type = cursor_uint(notes, 4);
  note->owner = cursor_take(notes, owner_size);
  skip_padding(notes, sizeof(Elf64_Nhdr) + owner_size, alignment);
  note->data = cursor_take(notes, data_size);
  skip_padding(notes, data_size, alignment);
  return !notes->failed;
}

static bool note_is_from(const Note *note, const char *owner) {
  return bytes_equal(note->owner, (Bytes){(const uint8_t *)owner, strlen(owner) + 1});
}

Bytes notes_find(Bytes notes, uint64_t alignment, const char *owner, uint32_t type) {
  Cursor cursor = cursor_over(notes);
  for (Note note; note_next(&cursor, alignment, &note);)
    if (note.type == type && note_is_from(&note, owner)) return note.data;
  return (Bytes){NULL, 0};
}

Bytes notes_find_build_id(Bytes notes, uint64_t alignment) {
  return notes_find(notes, alignment, "GNU", NT_GNU_BUILD_ID);
}

static void read_thread(Core *core, Bytes status) {
  Thread thread = {.tid = (int32_t)bytes_uint(status, STATUS_TID, 4)};
  if (!core->arch->read_status(bytes_slice(status, STATUS_REGISTERS, status.size), &thread.cpu))
    return;
  if (core->threads->len == 0) core->signal.number = (int)bytes_uint(status, STATUS_SIGNAL, 2);
  g_array_append_val(core->threads, thread);
}

static void read_vector_registers(Core *core, Bytes area) {
  if (core->threads->len == 0) return;
  const Arch *arch = core->arch;
  g_array_index(core->threads, Thread, core->threads->len - 1).vector_registers = bytes_slice(
      area, arch->vector_area_offset, (uint64_t)arch->vector_register_count * ARCH_VECTOR_SIZE);
}

static void read_process_info(Core *core, Bytes info) {
  if (core->command || info.size < INFO_ARGS + INFO_ARGS_SIZE) return;
  core->pid = (int32_t)bytes_uint(info, INFO_PID, 4);
  core->command = g_strndup((const char *)info.data + INFO_NAME, INFO_NAME_SIZE);
  core->command_line = g_strchomp(g_strndup((const char *)info.data + INFO_ARGS, INFO_ARGS_SIZE));
}

static void read_signal(Core *core, Bytes siginfo) {
  if (core->threads->len)
    g_array_index(core->threads, Thread, core->threads->len - 1).siginfo = siginfo;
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
  enum { ENTRY_SIZE = 3 * WORD_SIZE };
  Cursor paths = cursor_over(data);
  uint64_t count = cursor_uint(&paths, WORD_SIZE);
  uint64_t page_size = cursor_uint(&paths, WORD_SIZE);
  if (count > paths.left / ENTRY_SIZE) return;
  Cursor entries = cursor_over(cursor_take(&paths, count * ENTRY_SIZE));
  while (entries.left) {
    Mapping mapping;
    mapping.range.start = cursor_uint(&entries, WORD_SIZE);
    mapping.range.end = cursor_uint(&entries, WORD_SIZE);
    mapping.file_offset = cursor_uint(&entries, WORD_SIZE) * page_size;
    mapping.path = cursor_string(&paths);
    if (paths.failed) break;
    if (mapping.range.start < mapping.range.end) g_array_append_val(core->mappings, mapping);
  }
}

void core_read_notes(Core *core, Bytes notes) {
  Cursor cursor = cursor_over(notes);
  for (Note note; note_next(&cursor, 4, &note);) {
    core->is_of_kernel |= note_is_from(&note, "VMCOREINFO") || note_is_from(&note, "QEMU");
    if (note.type == NT_ARM_TLS && note_is_from(&note, "LINUX") && core->threads->len)
      g_array_index(core->threads, Thread, core->threads->len - 1).cpu.thread_pointer =
          bytes_uint(note.data, 0, WORD_SIZE);
    if (!note_is_from(&note, "CORE")) continue;
    switch (note.type) {
      case NT_PRSTATUS: read_thread(core, note.data); break;
      case NT_FPREGSET: read_vector_registers(core, note.data); break;
      case NT_PRPSINFO: read_process_info(core, note.data); break;
      case NT_SIGINFO: read_signal(core, note.data); break;
      case NT_AUXV: core->auxv = note.data; break;
      case NT_FILE: read_mappings(core, note.data); break;
      default: break;
    }
  }
}

/* A core file as it stands: its segments and notes, with nothing taken from other files. */
#pragma once

#include <elf.h>

#include "coreinspect/arch/arch.h"
#include "coreinspect/base/ranges.h"

typedef struct {
  Range range;
  uint32_t flags; /* PF_R, PF_W, PF_X */
} Segment;

/* One line of NT_FILE. */
typedef struct {
  Range range;
  uint64_t file_offset;
  const char *path;
  bool is_of_kernel; /* an object such as a ring of io_uring, which is listed like a file */
} Mapping;

typedef struct {
  int32_t tid;
  CpuState cpu;
  uint64_t blocked_signals; /* bit 0 is for signal 1; gcore leaves it 0 */
  uint32_t number; /* its place in the core's notes, from 1, which is gdb's number for it */
  Bytes status;    /* the registers of its NT_PRSTATUS */
  Bytes notes;     /* from the one after that on */
  Bytes vector_registers;
  Bytes siginfo;     /* the kernel writes one for the first thread, and gcore for each */
  const char *name;  /* NULL unless the core has LiveFacts */
  bool is_unstopped; /* it slept in the kernel through a capture, so few registers are known */
} Thread;

/* What no kernel writes into a core, and only the live process could tell. */
typedef struct {
  int64_t time;      /* in seconds since 1970; 0 if the core has none of these */
  uint64_t resident; /* in bytes */
  int32_t outer_pid; /* as it was seen from outside its PID namespace */
  const char *cgroup;
} LiveFacts;

typedef struct {
  int number;       /* 0 if the process was not stopped by a signal */
  bool has_details; /* NT_SIGINFO is there, and the fields below are set */
  int code;
  uint64_t address;    /* for a fault */
  int32_t system_call; /* for SIGSYS */
  uint32_t sender_user;
  int32_t sender; /* for a signal that a process sent */
} SignalInfo;

/* How the stream that a core was unpacked from ended, from best to worst. */
typedef enum {
  STREAM_WHOLE,
  STREAM_BEFORE_JUNK, /* it was sound, and then came bytes that are no part of one */
  STREAM_CUT,         /* before its checksum */
} StreamEnd;

typedef struct {
  char *path;
  struct CoreMemory *memory;
  unsigned extra_owners;
  const Arch *arch;
  GArray *mappings; /* Mapping, by address; empty without NT_FILE */
  GArray *threads;  /* Thread; the first took the signal */
  SignalInfo signal;
  int32_t pid;
  char *command;      /* the main thread's name */
  char *command_line; /* its first 79 bytes */
  Bytes auxv;
  uint64_t signature_bits; /* of a signed return address, if a note gives them */
  bool is_of_kernel;
  bool is_by_gdb; /* which marks every segment as readable */
  LiveFacts live;
  bool is_shrunk;
  uint64_t size, expected_size; /* they differ in a truncated core, or one that was made of one */
  bool is_unchecked;            /* it is from a stream that was cut before its checksum */
} Core;

#define CORE_MAX_UNPACKED ((uint64_t)1 << 40)

typedef void (*UnpackProgress)(uint64_t bytes_unpacked, bool is_done);

/* The path may be "-" or a pipe, and the core compressed. `progress` may be NULL. */
Core *core_open(const char *path, UnpackProgress progress, GError **error);

/* The steps of core_open, for a caller who limits core_unpack. No other step can block. */
bool core_needs_unpacking(const char *path);
/* A file that has no name, or -1. */
int core_create_scratch(GError **error);
/* Fails if the stream is damaged. One that is cut short gives what it holds. */
bool core_unpack(const char *path, int scratch, UnpackProgress progress, StreamEnd *end,
                 GError **error);
Core *core_from_file(const char *path, int fd, StreamEnd end, GError **error);

/* How large a core would be if it were whole, by the headers in its first bytes. */
typedef struct {
  uint64_t head; /* up to the end of its notes; it may grow once that much is given */
  uint64_t whole;
} CoreExtent;

/* Both are 0 for what is no ELF core. */
CoreExtent core_extent(Bytes start);

/* What messages call the core at `path`. */
const char *core_input_name(const char *path);

/* Adds an owner, who closes it too. */
Core *core_share(Core *core);
/* One that holds nothing. */
Core *core_create(const char *path);
void core_close(Core *core);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Core, core_close)

/* The index of a thread, or -1 with an error that names the threads there are. */
int core_find_thread(const Core *core, int32_t tid, GError **error);

/* One of the thread's own notes; empty if it has none. */
Bytes thread_find_note(const Thread *thread, uint32_t type);

/* Where a return address leads, whether or not it is signed. */
static inline uint64_t core_code_address(const Core *core, uint64_t address) {
  uint64_t lowest = core->signature_bits & -core->signature_bits;
  return address & (lowest ? lowest - 1 : core->arch->code_address_mask);
}

/* The value of an AT_ entry, or 0. */
uint64_t core_auxv(const Core *core, uint64_t type);

const Segment *core_segment_at(const Core *core, uint64_t address);

/* The first segment that ends above `address`, or NULL. */
const Segment *core_segment_from(const Core *core, uint64_t address);

static inline const Segment *core_writable_segment_at(const Core *core, uint64_t address) {
  const Segment *segment = core_segment_at(core, address);
  return segment && segment->flags & PF_W ? segment : NULL;
}

/* The first `size` bytes from `address`, or as many as the core holds of that one segment. All of
 * them count as read, so ask for no more than is needed. */
Bytes core_view(const Core *core, uint64_t address, uint64_t size);
/* True if it holds the byte at `address`, or did before it was shrunk. The byte is not read. */
bool core_holds(const Core *core, uint64_t address);

/* True once memory has been asked for that a shrunk core has left out. */
bool core_has_missed(const Core *core);
/* For a reader that does not even ask, since it knows that a shrunk core lacks what it needs. */
void core_note_missed(const Core *core);

/* Decodes the kernel's siginfo_t. */
SignalInfo signal_info_parse(Bytes siginfo);
/* The one in the signal frame at `sp`. */
SignalInfo signal_info_in_frame(const Core *core, uint64_t sp);
/* True if the CPU raised the signal at `address`, as opposed to a process sending it. */
bool signal_info_has_address(const SignalInfo *signal);
/* True if a process sent it, as opposed to a timer or the kernel. */
bool signal_info_has_sender(const SignalInfo *signal);
/* True for the signals that a CPU raises. */
bool signal_is_fault(int number);

/* True for the signals that end a process with a core. */
bool signal_dumps_core(int number);
/* "SIGSEGV"; the caller frees it. */
char *signal_name(int number);

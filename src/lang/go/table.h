/* What the Go linker leaves in every binary for its runtime: functions, lines and types. */
#pragma once

#include "coreinspect/debuginfo/own_tables.h"

/* Only CPUs with words of this size are read. */
enum { GO_WORD = 8 };

/* Offsets in the runtime's structs: g is a goroutine, and m a thread. */
typedef struct {
  uint64_t g_size, g_low, g_high, g_panic, g_m, g_sp, g_pc, g_self, g_link, g_call_sp, g_call_pc;
  uint64_t g_status, g_id, g_reason, g_signal, g_code, g_address, g_creator, g_start, g_waiting;
  uint64_t m_system, m_signal, m_current, m_tid, m_next, m_vdso_sp, m_vdso_pc;
  uint64_t panic_value, panic_next, panic_recovered;
  uint64_t waiter_channel;
} GoLayout;

typedef struct {
  const Process *process;
  Module *module;
  char *version;     /* "go1.22.3" */
  char *main_module; /* its path, or NULL */
  unsigned minor;
  unsigned link_register; /* 0 on a CPU without one */
  unsigned quantum;       /* of instruction lengths */
  Bytes names, units, files, values, functions, index, type_links;
  Range code, data, bss;
  uint64_t text, types, function_data;
  char *root; /* where the standard library's sources were; empty with -trimpath */
  uint8_t wrapper_id;
  GStringChunk *strings;
  GPtrArray *places;
  GoLayout layout;
  GArray *machines; /* the address of each m; NULL until one is needed */
} GoTable;

enum { GO_TOP_FRAME = 1, GO_WRITES_SP = 2 };

typedef struct {
  Range range;
  const char *name;
  Bytes record;
  uint8_t id, flags;
} GoFunction;

/* How a function's caller is found. */
typedef enum {
  GO_PLAIN,
  GO_OUTERMOST,
  GO_PLANTED,
  GO_SYSTEM_STACK,
  GO_MORE_STACK,
  GO_CALLS_C,
  GO_CALLED_BY_C,
  GO_MOVES_SP,
} GoRole;

/* A site's entry. */
typedef struct {
  GoTable *table;
  uint64_t address;
  GoFunction function;
  int32_t frame_size; /* negative if it is not known */
  GoRole role;
} GoPlace;

extern const TableReader go_table_reader;

/* table.c: the file's own bytes, which must need no relocation; empty unless it has them all. */
Bytes go_file_bytes(const GoTable *table, uint64_t address, uint64_t size);

/* functions.c */
bool go_function_at(const GoTable *table, uint64_t address, GoFunction *function);
bool go_function_named(const GoTable *table, const char *name, GoFunction *function);
int32_t go_frame_size(const GoTable *table, const GoFunction *function, uint64_t address);
const char *go_file_at(const GoTable *table, const GoFunction *function, uint64_t address);
bool go_is_runtimes(const char *name);
/* Appends a SourceFrame for each call at the address, innermost first. */
void go_describe(GoTable *table, const GoFunction *function, uint64_t address, GArray *frames);

/* unwind.c */
GoRole go_role_of(const GoFunction *function);
Absence go_step(const void *entry, const Registers *callee, TableStep *step, Registers *caller);

static inline uint64_t go_word(const GoTable *table, uint64_t address) {
  return process_word_or_zero(table->process, address);
}

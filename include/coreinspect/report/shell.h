/* The trees that only the shell shows. They withhold nothing, and the caller frees each. Most are
 * tables. A function that takes `is_incomplete` sets it if something is missing, and never clears
 * it. */
#pragma once

#include "coreinspect/report/report.h"

/* Stacks. */

typedef struct {
  int64_t count; /* the innermost frames, or if negative the outermost; 0 for all */
  bool with_locals;
  bool is_native; /* an interpreter's own frames, in place of those that it runs */
} BacktraceQuestion;

json_t *reporter_frames(Reporter *reporter, const LogicalThread *thread,
                        BacktraceQuestion question);
json_t *reporter_thread_table(Reporter *reporter, const GPtrArray *listed,
                              const LogicalThread *selected);
/* Whether the pattern is found in the thread's TID or name, as that table has them. */
bool reporter_thread_matches(Reporter *reporter, const LogicalThread *thread,
                             const GRegex *pattern);
json_t *reporter_frame_table(Reporter *reporter, Focus focus);
/* NULL if the frame has no debug info. */
json_t *reporter_variables(Reporter *reporter, Focus focus, VariableSet set, FormatOptions format);
/* `registers` has NamedRegister pointers. */
json_t *reporter_register_table(Reporter *reporter, Focus focus, const GPtrArray *registers);

/* Memory. */

enum { MOST_EXAMINED = 65536, MOST_INSTRUCTIONS = 50000, MOST_FOUND = 1000 };

typedef struct {
  uint64_t address;
  char letter;   /* one of "xzotducafsi" */
  unsigned unit; /* in bytes */
} MemoryCursor;

/* Moves the cursor past what is shown. With a negative count that is what lies before it. */
json_t *reporter_memory(Reporter *reporter, MemoryCursor *cursor, int64_t count,
                        bool *is_incomplete);

typedef struct {
  Range range;
  uint64_t most;
  uint64_t pc; /* to be marked */
  bool with_bytes, with_source;
} CodeQuestion;

/* Moves the start of the range past what is shown. */
json_t *reporter_code(Reporter *reporter, CodeQuestion *question, bool *is_incomplete);
json_t *reporter_matches(Reporter *reporter, const GArray *addresses, guint most, uint64_t unread);

/* The program. */

json_t *reporter_type(Reporter *reporter, Type *type, bool with_layout, bool *is_incomplete);
json_t *reporter_symbol(Reporter *reporter, uint64_t address);
json_t *reporter_line(Reporter *reporter, uint64_t address);
/* The functions, or else the variables, of every module whose names match. */
json_t *reporter_symbol_table(Reporter *reporter, const GRegex *pattern, bool wants_code,
                              bool *is_incomplete);
/* `pattern` may be NULL. */
json_t *reporter_library_table(Reporter *reporter, const GRegex *pattern);
json_t *reporter_mapping_table(Reporter *reporter);
json_t *reporter_auxv_table(Reporter *reporter);
json_t *reporter_source_facts(Reporter *reporter, const SourceFrame *source);
/* The virtual functions of the object at this address, which has a vtable. */
json_t *reporter_vtable(Reporter *reporter, uint64_t object, const char *class);
/* Lines of a file that is known to be the right one. */
json_t *reporter_listing(Reporter *reporter, const char *file, Range lines, uint64_t marked);

/* What the shell's commands do. Nothing is hidden. */
#pragma once

#include "coreinspect/base/error.h"
#include "coreinspect/report/shell.h"
#include "options.h"

typedef struct {
  ValueLayout layout;
  unsigned elements; /* of a container; 0 for the default */
  bool is_hexadecimal, keeps_static_type, omits_symbols, omits_statics;
} PrintSettings;

/* It outlives a worker, so it holds no pointer. */
typedef struct {
  PrintSettings print;
  unsigned list_size;
  MemoryCursor memory;  /* where `x` goes on */
  int64_t examined;     /* how many units it last showed; 0 before the first time */
  uint32_t value_count; /* in the history */
  uint32_t display_count;
  bool is_incomplete; /* some result was a mistake, unavailable, or cut by a budget */
} ShellState;

/* Where `list` goes on. */
typedef struct {
  Focus focus;      /* that was selected then */
  const char *file; /* it has been checked; NULL before the first `list` */
  Range lines;
} Listing;

typedef struct {
  const RenderOptions *render;
  Analysis *analysis;
  Reporter *reporter;
  const json_t *report; /* only to be displayed */
  Focus focus;
  GString *out, *mistakes;
  ShellState state;
  Notebook notebook;
  Listing listing;
  bool is_interactive;
  unsigned applied; /* how many `apply` commands are running */
} Shell;

/* Appends to `out` and `mistakes`. */
void shell_run(Shell *shell, const char *line);

/* The words that could stand where the last word of `line` does. */
GPtrArray *shell_complete(Shell *shell, const char *line);

/* The rest is for the commands. One that fails has set `error`, or added to `mistakes`. */

typedef bool CommandFunction(Shell *shell, const char *argument, GError **error);

typedef struct {
  const char *name;         /* NULL ends a table */
  const char *aliases;      /* with spaces between them */
  const char *usage, *help; /* without these it is not listed */
  CommandFunction *run;
} Command;

/* By its name, an alias, or a start that no other has. NULL if there is none. */
const Command *command_find(const Command *table, const char *word, bool may_abbreviate);

/* shell_words.c */
/* Takes the first word off `*text`. The caller frees it. */
char *take_word(const char **text);
/* Splits at the commas that are outside brackets and quotes. The caller frees the array. */
GPtrArray *split_operands(const char *text);
bool is_any_of(const char *word, const char *list);
bool expect_nothing(const char *argument, GError **error);

/* shell_commands.c */
bool fail_for_absence(const char *expression, Absence absence, GError **error);

/* Takes over the tree, and returns true. */
bool shell_show_table(Shell *shell, json_t *table);

/* shell_stack.c */
CommandFunction run_backtrace, run_frame, run_up, run_down, run_up_silently, run_down_silently;
bool shell_select_frame(Shell *shell, uint32_t index);
/* Runs a command in another frame, after a heading. `flags` has gdb's, such as "qs". */
void shell_apply(Shell *shell, Focus focus, const char *heading, const char *flags,
                 const char *command);
/* Takes such flags off the start of the command, and checks the rest. The caller frees them. */
char *take_apply_flags(Shell *shell, const char **command, GError **error);

/* shell_runtime.c */
bool is_runtime_command(const char *name);
bool run_runtime_command(Shell *shell, const char *name, const char *argument, GError **error);

/* shell_threads.c */
CommandFunction run_threads, run_thread;

/* shell_values.c */
CommandFunction run_print, run_output, run_display, run_whatis, run_ptype, run_locals,
    run_info_locals, run_info_arguments, run_holders, run_heap;
/* False, with the mistake shown, if the expression makes no sense. The answer must be cleared. */
bool shell_evaluate(Shell *shell, AnswerKind kind, const char *expression, Answer *answer);
bool shell_evaluate_address(Shell *shell, const char *expression, uint64_t *address,
                            GError **error);

/* shell_memory.c */
CommandFunction run_examine, run_disassemble, run_find;

/* shell_printf.c */
CommandFunction run_echo, run_printf;

/* shell_list.c */
CommandFunction run_list;

/* shell_info.c */
CommandFunction run_info, run_registers;
extern const Command info_commands[];

/* shell_settings.c */
CommandFunction run_set;
/* Applies those of print, as in "-pretty -elements 5 --", and takes them off `*argument`. */
bool take_print_options(Shell *shell, const char **argument, GError **error);
/* Says why gdb's command with this name is not here. False if gdb has none. */
bool explain_gdb_command(const char *name, GError **error);

/* shell_sections.c */
bool shell_has_section(Shell *shell, const char *name);
CommandFunction run_section;

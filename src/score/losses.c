/* What lowers a score, and what would raise it. */
#include "coreinspect/score/debuggability.h"

#define NO_LINE "no-line"
#define ONLY_LINES "only-line-tables"
#define NO_MODULE "no-module"
#define STACK_CUT "stack-cut"

/* The first release of clang whose -Og keeps variables alive. */
enum { CLANG_EXTENDS_LIFETIMES = 21 };

static void add_loss(GArray *losses, Loss loss) {
  FOR_EACH_ELEMENT (Loss, known, losses) {
    if (known->module != loss.module || strcmp(known->reason, loss.reason) != 0 ||
        strcmp(known->unit, loss.unit) != 0)
      continue;
    known->count++;
    known->points += loss.points;
    return;
  }
  loss.count = 1;
  g_array_append_val(losses, loss);
}

static const char *gap_reason(const FrameScore *frame) {
  switch (frame->gap) {
    case GAP_ONLY_LINES: return ONLY_LINES;
    case GAP_NO_MODULE: return NO_MODULE;
    case GAP_NO_FILE: return absence_code(module_absence(frame->position.frame->site->module));
    case GAP_NO_DEBUG_INFO: return absence_code(ABSENT_NO_DEBUG_INFO);
    default: return NO_LINE;
  }
}

static void add_frame(GArray *losses, const FrameScore *frame) {
  Loss loss = {frame->position.frame->site->module, .producer = frame->producer,
               .unit = "variable"};
  FOR_EACH_ELEMENT (const VariableScore, variable, frame->variables) {
    loss.reason = absence_code(variable->absence);
    loss.points = WEIGHT_OF_VARIABLES * (1 - variable->readable) / frame->variables->len;
    if (variable->absence) add_loss(losses, loss);
  }
  const SourceFrame *source = frame->position.source;
  loss.unit = "frame";
  loss.reason = gap_reason(frame);
  loss.points = (source->function ? 0 : WEIGHT_OF_NAME) + (source->line ? 0 : WEIGHT_OF_LINE) +
                (frame->gap ? WEIGHT_OF_VARIABLES : 0);
  if (loss.points > 0) add_loss(losses, loss);
}

static char *advise_debug_info(const Module *module) {
  static const char *const packages[][3] = {
      {"libc.so", "libc6-dbg", "glibc"},
      {"libm.so", "libc6-dbg", "glibc"},
      {"libpthread.so", "libc6-dbg", "glibc"},
      {"ld-linux", "libc6-dbg", "glibc"},
      {"libstdc++", "libstdc++6-dbgsym", "libstdc++"},
      {"libgcc_s", "libgcc-s1-dbgsym", "libgcc"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(packages); i++)
    if (g_str_has_prefix(module->name, packages[i][0]))
      return g_strdup_printf("install %s (Debian, Ubuntu) or %s-debuginfo (Fedora)", packages[i][1],
                             packages[i][2]);
  bool is_packaged =
      g_str_has_prefix(module->path, "/lib") ||
      (g_str_has_prefix(module->path, "/usr/") && !g_str_has_prefix(module->path, "/usr/local/"));
  return g_strdup(is_packaged ? "install the -dbgsym or -debuginfo package that goes with it"
                              : "compile with -g and do not strip, or name the folder of its "
                                "debug file with --debug-dir");
}

static const char *advise_optimization(const Loss *loss) {
  const char *producer = loss->producer ? loss->producer : "";
  const char *clang = strstr(producer, "clang version ");
  if (module_is_runtime(loss->module))
    return "none short of rebuilding this system library; --module leaves it out of the score";
  if (strstr(producer, "rustc")) return "compile with -C opt-level=0";
  if (clang && strtol(clang + strlen("clang version "), NULL, 10) >= CLANG_EXTENDS_LIFETIMES)
    return "compile with -Og or -fextend-variable-liveness; `coreinspect bisect --find score` "
           "names the pass";
  if (clang) return "compile with -O0; `coreinspect bisect --find score` names the pass";
  return strstr(producer, " -Og") ? "compile with -O0" : "compile with -Og, or with -O0";
}

static const char *advise_cut_stack(StackEnd end) {
  switch (end) {
    case END_NO_UNWIND_INFO: return "compile with -fasynchronous-unwind-tables";
    case END_FILE_MISSING:
    case END_WRONG_BUILD: return "supply the binaries that ran, with --sysroot or --debug-dir";
    case END_TRUNCATED: return "raise `ulimit -c`, and free disk space where cores are written";
    default: return "none: the stack is damaged, or not in the core";
  }
}

static bool is_for(const Loss *loss, Absence absence) {
  return strcmp(loss->reason, absence_code(absence)) == 0;
}

char *loss_advice(const Loss *loss) {
  const char *advice = NULL;
  if (is_for(loss, ABSENT_NO_DEBUG_INFO)) return advise_debug_info(loss->module);
  if (is_for(loss, ABSENT_OPTIMIZED_OUT) || is_for(loss, ABSENT_NOT_SAVED) ||
      strcmp(loss->reason, NO_LINE) == 0)
    advice = advise_optimization(loss);
  else if (is_for(loss, ABSENT_FILE_MISSING) || is_for(loss, ABSENT_WRONG_BUILD))
    advice = advise_cut_stack(END_FILE_MISSING);
  else if (is_for(loss, ABSENT_TRUNCATED))
    advice = advise_cut_stack(END_TRUNCATED);
  else if (is_for(loss, ABSENT_NOT_DUMPED))
    advice = "widen /proc/PID/coredump_filter, and do not use MADV_DONTDUMP";
  else if (is_for(loss, ABSENT_LEFT_OUT))
    advice = "use the whole core, or shrink it with a larger --size";
  else if (strcmp(loss->reason, ONLY_LINES) == 0)
    advice =
        "compile with -g in place of -g1 or -gline-tables-only; with -gsplit-dwarf, keep the "
        ".dwo files";
  else if (strcmp(loss->reason, STACK_CUT) == 0)
    advice = advise_cut_stack(loss->end);
  return g_strdup(advice);
}

static int compare_costliest_first(const void *a, const void *b) {
  const Loss *left = a;
  const Loss *right = b;
  return (left->points < right->points) - (left->points > right->points);
}

GArray *debuggability_losses(const Debuggability *debuggability) {
  GArray *losses = g_array_new(FALSE, FALSE, sizeof(Loss));
  FOR_EACH_ELEMENT (const FrameScore, frame, debuggability->frames) add_frame(losses, frame);
  FOR_EACH_POINTER (const Stack, stack, debuggability->cut_stacks)
    add_loss(losses, (Loss){stack_frame(stack, stack->frames->len - 1)->site->module, STACK_CUT,
                            .unit = "stack", .points = 1, .end = stack->end});
  g_array_sort(losses, compare_costliest_first);
  return losses;
}

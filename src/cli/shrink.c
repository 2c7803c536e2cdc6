/* The commands that write a core where the user says: `shrink` and `capture`. */
#include <unistd.h>

#include "commands.h"
#include "core_input.h"
#include "coreinspect/base/error.h"
#include "coreinspect/base/text.h"
#include "coreinspect/capture/pause.h"
#include "coreinspect/capture/snapshot.h"
#include "coreinspect/image/root.h"
#include "coreinspect/report/stored.h"
#include "output.h"
#include "small_core.h"

static ExitStatus write_small_core(Options *options, const SmallCoreJob *job, GError **error) {
  g_auto(SmallCore) made = {0};
  if (!small_core_make(options, job, &made, error) || !output_write_core(options, made.core, error))
    return EXIT_NO_RESULT;
  g_autofree char *size = text_size(made.core->len);
  if (made.core->len > options->small.size)
    fprintf(stderr,
            "coreinspect: the stacks and the memory that a report needs take %s, so --size is "
            "exceeded\n",
            size);
  g_autoptr(json_t) report = made.report ? json_loads(made.report->str, 0, NULL) : NULL;
  if (!options->analysis.earlier_failure && stored_report_is_complete(report)) return EXIT_COMPLETE;
  g_autoptr(GString) warnings = g_string_new(NULL);
  render_mistakes(warnings, report);
  if (!report)
    g_string_printf(warnings, "coreinspect: the analysis %s\n", options->analysis.earlier_failure);
  fprintf(stderr,
          "%scoreinspect: so the small core has the stacks, but may lack other memory that a "
          "report needs\n",
          warnings->str);
  return EXIT_INCOMPLETE;
}

static GString *shrink(Rehearsal *rehearsal, void *data G_GNUC_UNUSED, GError **error) {
  return rehearse_and_shrink(rehearsal, rehearsal->options->core, error);
}

ExitStatus command_shrink(Options *options, GError **error) {
  if (!output_check_for_core(options, error) ||
      !core_input_open(options, child_limits(options), error))
    return EXIT_NO_RESULT;
  return write_small_core(options, &(SmallCoreJob){.make = shrink}, error);
}

typedef struct {
  LiveProcess *live;
  Snapshot *snapshot;
  uint64_t size;
  Needs *needs; /* NULL in the first stop, which takes only the registers */
  Core *core;
  int fd;
} Capture;

static bool copy_small(const GArray *threads, void *data, GError **error) {
  Capture *capture = data;
  g_clear_pointer(&capture->core, core_close);
  capture->core = snapshot_open_core(capture->snapshot, threads, error);
  if (capture->core && capture->needs) keep_memory(capture->core, capture->needs, capture->size);
  return capture->core;
}

static bool has_all(GArray *copied, const GArray *needed) {
  FOR_EACH_ELEMENT (const Range, range, needed) {
    const Range *run = ranges_find(copied, range->start);
    if (range->end > (run ? run->end : range->start)) return false;
  }
  return true;
}

/* What to copy is learned while the process runs. The small core has only what was copied in one
 * stop; if a report of that needs more, the process has moved on, and is stopped again. */
static GString *capture_small(Rehearsal *rehearsal, void *data, GError **error) {
  enum { MOST_STOPS = 8 };
  Capture *capture = data;
  g_autoptr(Needs) needs = NULL;
  for (unsigned stops = 1;; stops++) {
    capture->needs = needs;
    bool is_copied = live_process_pause(capture->live, copy_small, capture, error);
    g_autoptr(Core) core = g_steal_pointer(&capture->core);
    if (!is_copied) return NULL;
    g_autoptr(GArray) copied = needs ? core_recorded_ranges(core) : NULL;
    g_autoptr(GString) small = needs ? core_shrink(core) : NULL;
    if (stops == 1) live_process_hold_files(capture->live, core);
    g_autoptr(Needs) earlier = g_steal_pointer(&needs);
    if (!(needs = rehearse(rehearsal, core, error))) return NULL;
    if (!earlier) continue;
    if (has_all(copied, needs->read)) return g_steal_pointer(&small);
    if (stops == MOST_STOPS || !live_process_is_there(capture->live)) {
      json_array_append_new(
          json_object_get(rehearsal->report, "warnings"),
          json_pack("{ss ss}", "code", warning_code(WARNING_LIMIT_REACHED), "message",
                    "the process kept changing while it was captured; use --full"));
      return g_steal_pointer(&small);
    }
    /* A busy process comes back to where it has been. */
    g_array_append_vals(needs->read, earlier->read->data, earlier->read->len);
  }
}

static bool copy_whole(const GArray *threads, void *data, GError **error) {
  const Capture *capture = data;
  return snapshot_write_whole(capture->snapshot, threads, NULL, capture->fd, error);
}

static bool capture_whole(int fd, void *data, GError **error) {
  Capture *capture = data;
  capture->fd = fd;
  return live_process_pause(capture->live, copy_whole, capture, error);
}

ExitStatus command_capture(Options *options, GError **error) {
  if (!output_check_for_core(options, error)) return EXIT_NO_RESULT;
  g_autoptr(LiveProcess) live = live_process_open(options->small.pid, error);
  if (live && live->pid == getpid())
    return fail(error, "process %d is coreinspect itself", live->pid) + 1;
  g_autoptr(Snapshot) snapshot = live ? snapshot_prepare(live, error) : NULL;
  if (!snapshot) return EXIT_NO_RESULT;
  Capture capture = {live, snapshot, .size = options->small.size};
  if (options->small.is_full)
    return output_fill_core(options, capture_whole, &capture, error) ? EXIT_COMPLETE
                                                                     : EXIT_NO_RESULT;
  root_hold(options->search.sysroot = live->root);
  return write_small_core(options, &(SmallCoreJob){capture_small, .data = &capture}, error);
}

/* How much a program asked for when memory ran out, and what it had. */
#include "blocks.h"
#include "coreinspect/base/text.h"
#include "coreinspect/code/arguments.h"
#include "coreinspect/heap/census.h"
#include "coreinspect/unwind/frame_view.h"
#include "statement.h"

enum { DEEPEST_THROW = 16, MOST_TYPES = 3, SMALLEST_TOTAL = 4 << 20 };

/* operator new keeps the size in a register, to try again once the handler has run. */
static bool find_size_kept(Diagnosis *diag, const Frame *frame, uint64_t *size) {
  const Routine *routine = NULL;
  const Instruction *throw = frame_step(diag, frame, &routine);
  Statement call;
  if (!throw || !text_matches(diag, "^_Zn[wa][mj]", code_symbol_name(diag->code, routine->entry)))
    return false;
  read_statement(diag, frame, &call);
  for (int step = 0; step < call.trace.count; step++) {
    const char *name = callee_name(diag, call.trace.steps[step]);
    if (text_matches(diag, "^(__libc_)?(malloc|memalign|aligned_alloc)(@|$)", name))
      return trace_argument(&call.trace, step, !strstr(name, "malloc"), size);
  }
  return false;
}

static bool find_size_passed(Diagnosis *diag, const Frame *frame, uint64_t *size) {
  return text_matches(diag, "^_Zn[wa][mj]", name_called_by(diag, frame)) &&
         argument_passed_by(diag, frame, 0, size);
}

bool conclude_bad_alloc(Diagnosis *diag) {
  const Frame *last = frame_within(diag, DEEPEST_THROW);
  conclude(diag, CAUSE_OUT_OF_MEMORY, "out of memory, an uncaught %s", diag->cause->exception);
  uint64_t size = 0;
  for (const Frame *frame = diag->frame + 1; frame <= last; frame++) {
    const Module *module = frame->site->module;
    if (!module || g_str_has_prefix(module->name, "libc.") ||
        !(find_size_kept(diag, frame, &size) || find_size_passed(diag, frame, &size)))
      continue;
    if (!may_show_number(diag->facts, size)) {
      add_inference(diag, "the size that was asked for is no real one, and may be private data");
      break;
    }
    g_autofree char *rough = text_size(size);
    g_autofree char *exact = text_count(size);
    g_string_append_printf(diag->cause->headline, " for %s", rough);
    add_evidence(diag, "operator new was asked for %s bytes", exact);
    if (size >> (diag->process->arch->canonical_bits - 1))
      add_inference(diag, "no process has room for that, so it is the size that is wrong");
    break;
  }
  return true;
}

static void note_largest_types(Diagnosis *diag, Heap *heap, uint64_t all) {
  g_autoptr(GArray) types = heap_census(heap);
  for (guint i = 0; i < MIN(types->len, MOST_TYPES); i++) {
    const HeapType *type = &g_array_index(types, HeapType, i);
    if (type->amount.bytes < MAX(all / 100, SMALLEST_TOTAL)) break;
    g_autofree char *size = text_size(type->amount.bytes);
    g_autofree char *count = text_count(type->amount.count);
    (type->known_by == KNOWN_BY_SHAPE ? add_inference : add_evidence)(diag, "  %s in %s x %s", size,
                                                                      count, type->name);
  }
}

void note_memory_use(Diagnosis *diag) {
  Heap *heap = heap_to_walk(diag);
  if (!heap) {
    if (diag->facts->wants_details)
      add_evidence(diag, "what fills the heap is not known, since the core is shrunk");
    return;
  }
  HeapTotals totals = heap_totals(heap);
  Amount used = totals.used;
  if (heap_refusal(heap)) {
    add_evidence(diag, "what fills the heap is not known: %s", heap_refusal(heap));
    return;
  }
  const GPtrArray *doubts = heap_doubts(heap);
  g_autofree char *size = text_size(used.bytes);
  g_autofree char *count = text_count(used.count);
  add_evidence(diag, "malloc's heap has %s%s in use, in %s blocks",
               !doubts->len    ? ""
               : totals.unread ? "at least "
                               : "about ",
               size, count);
  note_largest_types(diag, heap, used.bytes);
  g_autofree char *unread = text_size(totals.unread);
  if (totals.unread && doubts->len)
    add_evidence(diag, "%s more was not read: %s", unread, (char *)doubts->pdata[0]);
}

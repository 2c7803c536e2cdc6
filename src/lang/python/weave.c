/* Which native frame runs each Python frame. */
#include "private.h"

/* A frame that was found by scanning may be stale. */
static bool is_real_call_in(const Frame *frame, const Module *module) {
  return frame->site->module == module && frame->found_by != FOUND_BY_TAIL_CALL &&
         frame->found_by != FOUND_BY_SCAN;
}

static bool place_by_anchors(const Python *python, PythonThread *thread) {
  const Stack *stack = thread->stack;
  guint native = 0;
  FOR_EACH_ELEMENT (PythonFrame, frame, thread->frames) {
    for (; native < stack->frames->len; native++) {
      const Frame *candidate = stack_frame(stack, native);
      if (is_real_call_in(candidate, python->runtime.module) &&
          range_contains((Range){candidate->sp, candidate->cfa}, frame->anchor))
        break;
    }
    if (!frame->anchor || native == stack->frames->len) return false;
    frame->native = native;
  }
  return true;
}

/* The calls of the evaluation loop. In a stripped binary its cold part has no name, and is known
 * only by a frame of `nameless_size`. */
static GArray *find_loops(const Python *python, const Stack *stack, uint64_t nameless_size) {
  GArray *loops = g_array_new(FALSE, FALSE, sizeof(guint));
  for (guint i = 0; i < stack->frames->len; i++) {
    const Frame *frame = stack_frame(stack, i);
    const char *function = frame_name(frame);
    if (is_real_call_in(frame, python->runtime.module) &&
        (function ? g_str_has_prefix(function, "_PyEval_EvalFrameDefault")
                  : nameless_size && frame->cfa - frame->sp == nameless_size))
      g_array_append_val(loops, i);
  }
  return loops;
}

/* Up to 3.10 each frame has a call of the loop to itself, so the two lists must be equally long. */
static bool place_by_counting(const Python *python, PythonThread *thread) {
  const Stack *stack = thread->stack;
  guint count = thread->frames->len;
  g_autoptr(GArray) loops = find_loops(python, stack, 0);
  if (loops->len && loops->len < count) {
    const Frame *known = stack_frame(stack, g_array_index(loops, guint, loops->len - 1));
    g_array_unref(loops);
    loops = find_loops(python, stack, known->cfa - known->sp);
  }
  /* A loop that was stopped on its way in or out has no frame. */
  if (loops->len == count + 1 &&
      frame_was_interrupted(stack_frame(stack, g_array_index(loops, guint, 0))))
    g_array_remove_index(loops, 0);
  if (loops->len != count || thread->end) return false;
  for (guint i = 0; i < count; i++)
    g_array_index(thread->frames, PythonFrame, i).native = g_array_index(loops, guint, i);
  return true;
}

static void place_frames(const Python *python, PythonThread *thread) {
  thread->is_woven = thread->frames->len && !thread->end &&
                     (place_by_anchors(python, thread) ||
                      (python->layout.frame.index_unit && place_by_counting(python, thread)));
}

static void weave(const Runtime *runtime, PythonThread *own, LogicalThread *thread) {
  const Stack *stack = own->stack;
  g_autoptr(GArray) frames =
      g_array_sized_new(FALSE, FALSE, sizeof(LogicalFrame), own->frames->len);
  place_frames(runtime->state, own);
  g_autofree uint8_t *roles = python_find_roles(runtime->state, own);
  FOR_EACH_ELEMENT (const PythonFrame, frame, own->frames) {
    Position position = {stack, own->is_woven ? stack_frame(stack, frame->native) : NULL,
                         &frame->site->source};
    g_array_append_val(frames, ((LogicalFrame){position, runtime, frame, 0}));
  }
  thread_weave(thread, frames, roles);
}

void python_add_frames(const Runtime *runtime, GArray *threads) {
  const Python *python = runtime->state;
  FOR_EACH_ELEMENT (LogicalThread, thread, threads) {
    PythonThread *own = g_hash_table_lookup(python->threads, thread->list.stack);
    if (own && own->end) thread->end = own->end;
    if (own && own->frames->len) weave(runtime, own, thread);
  }
}

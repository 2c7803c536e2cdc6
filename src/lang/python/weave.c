/* Which native frame runs each Python frame, and which native frames say nothing beside them. */
#include "private.h"

static PythonFrame *frame_at(const PythonThread *thread, guint index) {
  return &g_array_index(thread->frames, PythonFrame, index);
}

static const char *function_of(const Frame *frame) { return site_outermost(frame->site)->function; }

/* A frame that was found by scanning may be stale. */
static bool is_real_call_in(const Frame *frame, const Module *module) {
  return frame->site->module == module && frame->found_by != FOUND_BY_TAIL_CALL &&
         frame->found_by != FOUND_BY_SCAN;
}

static bool place_by_anchors(const Python *python, PythonThread *thread) {
  const Stack *stack = thread->stack;
  guint native = 0;
  for (guint i = 0; i < thread->frames->len; i++) {
    PythonFrame *frame = frame_at(thread, i);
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
    const char *function = function_of(frame);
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
  for (guint i = 0; i < count; i++) frame_at(thread, i)->native = g_array_index(loops, guint, i);
  return true;
}

static void place_frames(const Python *python, PythonThread *thread) {
  thread->is_woven = thread->frames->len && !thread->end &&
                     (place_by_anchors(python, thread) ||
                      (python->layout.frame.index_unit && place_by_counting(python, thread)));
}

/* Functions that only pass a call on. */
static bool is_plumbing(const char *function) {
  static const char *const starts[] = {"PyEval_Eval",
                                       "_PyEval_",
                                       "PyObject_Call",
                                       "_PyObject_Call",
                                       "_PyObject_FastCall",
                                       "_PyObject_MakeTpCall",
                                       "PyCFunction_Call",
                                       "cfunction_",
                                       "call_function",
                                       "do_call_core",
                                       "function_code_fastcall",
                                       "slot_tp_call",
                                       "_TAIL_CALL_",
                                       "trace_call_function"};
  for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
    if (g_str_has_prefix(function, starts[i])) return true;
  return strstr(function, "Vectorcall") || g_str_has_prefix(function, "method_vectorcall");
}

bool python_is_whole_module(const Module *module) {
  const char *name = module->name + (g_str_has_prefix(module->name, "lib") ? 3 : 0);
  return g_str_has_prefix(name, "python") && (!name[6] || g_ascii_isdigit(name[6]));
}

static bool is_interpreters(const Python *python, const Frame *frame) {
  if (frame->site->module != python->runtime.module || frame->found_by == FOUND_BY_SCAN)
    return false;
  const char *function = function_of(frame);
  return python_is_whole_module(python->runtime.module) ||
         (function &&
          (g_str_has_prefix(function + (*function == '_'), "Py") || is_plumbing(function)));
}

/* What the innermost Python frame has called is what the thread was doing, so of that only the
 * plumbing goes. Gives the first frame to leave out. */
static guint first_replaced(const Python *python, const Stack *stack, guint loop) {
  if (frame_was_interrupted(stack_frame(stack, loop))) return loop + 1;
  guint first = loop;
  for (guint i = loop; i-- > 0;) {
    const Frame *frame = stack_frame(stack, i);
    const char *function = function_of(frame);
    if (!is_interpreters(python, frame) || frame_was_interrupted(frame) ||
        (function && !is_plumbing(function)))
      break;
    if (function) first = i;
  }
  return first;
}

/* Each unbroken run of the interpreter's frames that a Python frame stands for. */
static void mark_replaced(const Python *python, const PythonThread *thread, uint8_t *roles) {
  const Stack *stack = thread->stack;
  guint end = 0;
  for (guint i = 0; i < thread->frames->len; i++) {
    guint loop = frame_at(thread, i)->native;
    if (loop < end) continue;
    guint first = i ? loop : first_replaced(python, stack, loop);
    while (i && first > end && is_interpreters(python, stack_frame(stack, first - 1))) first--;
    for (end = loop + 1;
         end < stack->frames->len && is_interpreters(python, stack_frame(stack, end));)
      end++;
    while (first < end) roles[first++] |= ROLE_REPLACED;
  }
}

static void weave(const Runtime *runtime, PythonThread *own, LogicalThread *thread) {
  const Stack *stack = own->stack;
  g_autofree uint8_t *roles = g_new0(uint8_t, stack->frames->len);
  g_autoptr(GArray) frames =
      g_array_sized_new(FALSE, FALSE, sizeof(LogicalFrame), own->frames->len);
  place_frames(runtime->state, own);
  for (guint i = 0; i < stack->frames->len; i++)
    if (is_interpreters(runtime->state, stack_frame(stack, i))) roles[i] = ROLE_INTERPRETER;
  if (own->is_woven) mark_replaced(runtime->state, own, roles);
  for (guint i = 0; i < own->frames->len; i++) {
    const PythonFrame *frame = frame_at(own, i);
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

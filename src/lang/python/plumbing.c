/* Which native frames only pass a call on, and say nothing beside the Python frames. */
#include "coreinspect/base/text.h"
#include "coreinspect/lang/native/frame_traits.h"
#include "private.h"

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
                                       "trace_call_function",
                                       "method_vectorcall",
                                       NULL};
  return text_starts_with_any(function, starts) || strstr(function, "Vectorcall");
}

bool python_is_whole_module(const Module *module) {
  const char *name = module->name + (g_str_has_prefix(module->name, "lib") ? 3 : 0);
  return g_str_has_prefix(name, "python") && (!name[6] || g_ascii_isdigit(name[6]));
}

static bool is_interpreters(const Python *python, const Frame *frame) {
  if (frame->site->module != python->runtime.module || frame->found_by == FOUND_BY_SCAN)
    return false;
  const char *function = frame_name(frame);
  return python_is_whole_module(python->runtime.module) ||
         (function &&
          (g_str_has_prefix(function + (*function == '_'), "Py") || is_plumbing(function)));
}

static bool is_in_module(const Frame *frame, const char *start) {
  return frame->site->module && g_str_has_prefix(frame->site->module->name, start);
}

static bool is_of_ffi(const Frame *frame) {
  return is_in_module(frame, "libffi") ||
         text_starts_with_any(frame_name(frame), (const char *[]){"ffi_call", "ffi_closure", NULL});
}

static bool is_of_ffis_user(const Frame *frame) {
  return is_in_module(frame, "_ctypes.") || is_in_module(frame, "_cffi_backend.");
}

/* A bound function is often inlined into the code that calls it, and then that frame matters. */
static bool is_of_binding(const Frame *frame) {
  static const char *const starts[] = {"pybind11::cpp_function::",
                                       "pybind11::detail::argument_loader<",
                                       "pybind11::detail::object_api<",
                                       "pybind11::detail::simple_collector<",
                                       "pybind11::detail::unpacking_collector<",
                                       NULL};
  for (unsigned i = 0; i < frame->site->frame_count; i++)
    if (!text_starts_with_any(frame->site->frames[i].function, starts)) return false;
  return true;
}

static bool is_of_c_library(const Frame *frame) {
  return !frame->site->module || module_is_runtime(frame->site->module);
}

enum { PASSES_ON = 1 << 7 };

/* Marks libffi, with the code that calls it or, in a callback, that it calls. */
static guint mark_ffi(const Stack *stack, guint first, uint8_t *roles) {
  guint count = stack->frames->len;
  guint end = first;
  while (end < count && is_of_ffi(stack_frame(stack, end))) end++;
  bool is_call = end < count && is_of_ffis_user(stack_frame(stack, end));
  while (end < count && is_of_ffis_user(stack_frame(stack, end))) end++;
  while (!is_call && first && is_of_ffis_user(stack_frame(stack, first - 1))) first--;
  for (guint i = first; i < end; i++) roles[i] |= PASSES_ON;
  return end;
}

static void mark_glue(const Python *python, const Stack *stack, uint8_t *roles) {
  for (guint i = 0; i < stack->frames->len; i++) {
    const Frame *frame = stack_frame(stack, i);
    if (is_interpreters(python, frame))
      roles[i] = ROLE_INTERPRETER | PASSES_ON;
    else if (frame->found_by == FOUND_BY_SCAN || is_of_c_library(frame))
      continue;
    else if (is_of_ffi(frame))
      i = mark_ffi(stack, i, roles) - 1;
    /* Without debug info, one that calls the C library is all there is of the bound function. */
    else if (is_of_binding(frame) && i && !is_of_c_library(frame - 1))
      roles[i] = PASSES_ON;
  }
}

/* Native code that runs because an object is freed was not called by the Python line. */
static bool frees_objects(const Frame *frame) {
  static const char *const words[] = {"ealloc", "gc_", "_collect", "inaliz", NULL};
  return frame_is_named_any(frame, words);
}

/* What the innermost Python frame has called is what the thread was doing. If that is in the
 * interpreter, only the plumbing goes. Gives the first frame to leave out. */
static guint first_replaced(const Stack *stack, const uint8_t *roles, guint loop) {
  if (frame_was_interrupted(stack_frame(stack, loop))) return loop + 1;
  guint first = loop;
  guint at = loop;
  bool is_all_plumbing = true;
  for (; at && roles[at - 1] & PASSES_ON; at--) {
    const Frame *frame = stack_frame(stack, at - 1);
    const char *function = frame_name(frame);
    if (frame_was_interrupted(frame) || frees_objects(frame)) return first;
    /* An extension has called back into the interpreter. */
    if (roles[at - 1] & ROLE_INTERPRETER && !(roles[at] & ROLE_INTERPRETER)) return at;
    is_all_plumbing &= !function || is_plumbing(function);
    if (!(roles[at - 1] & ROLE_INTERPRETER) || (function && is_all_plumbing)) first = at - 1;
  }
  return at && !is_of_c_library(stack_frame(stack, at - 1)) ? at : first;
}

/* The thread's heading says that it waits for the GIL. */
static void mark_gil_frames(const Stack *stack, uint8_t *roles) {
  static const char *const takers[] = {"take_gil",
                                       "PyCOND_TIMEDWAIT",
                                       "PyEval_RestoreThread",
                                       "PyEval_AcquireThread",
                                       "_PyEval_AcquireLock",
                                       "_PyThreadState_Attach",
                                       "PyGILState_Ensure",
                                       "_Py_HandlePending",
                                       "eval_frame_handle_pending",
                                       NULL};
  for (guint i = 0; i < stack->frames->len; i++) {
    const Frame *frame = stack_frame(stack, i);
    if (roles[i] & ROLE_INTERPRETER && text_starts_with_any(frame_name(frame), takers))
      roles[i] |= ROLE_REPLACED;
    else if (!is_of_c_library(frame) && frame_name(frame))
      break;
  }
}

/* Each unbroken run of such frames that a Python frame stands for. */
static void mark_replaced(const PythonThread *thread, uint8_t *roles) {
  const Stack *stack = thread->stack;
  guint end = 0;
  for (guint i = 0; i < thread->frames->len; i++) {
    guint loop = g_array_index(thread->frames, PythonFrame, i).native;
    if (loop < end) continue;
    guint first = i ? loop : first_replaced(stack, roles, loop);
    while (i && first > end && roles[first - 1] & PASSES_ON) first--;
    for (end = loop + 1; end < stack->frames->len && roles[end] & PASSES_ON;) end++;
    while (first < end) roles[first++] |= ROLE_REPLACED;
  }
  if (thread->gil == GIL_AWAITED) mark_gil_frames(stack, roles);
}

uint8_t *python_find_roles(const Python *python, const PythonThread *thread) {
  guint count = thread->stack->frames->len;
  uint8_t *roles = g_new0(uint8_t, count);
  mark_glue(python, thread->stack, roles);
  if (thread->is_woven) mark_replaced(thread, roles);
  for (guint i = 0; i < count; i++) roles[i] &= ~PASSES_ON;
  return roles;
}

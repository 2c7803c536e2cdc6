#include "coreinspect/lang/language.h"

enum { NATIVE_FRAMES_EXAMINED = 512, RUNTIME_FRAMES_EXAMINED = 4096 };

/* Linked statically or inlined, the runtimes are in the program's own module. */
static const char runtime_functions[] =
    /* C++ */
    "std::*,__gnu_cxx::*,__cxxabiv1::*,__cxa_*,__gxx_*,_Unwind_*,__clang_call_terminate,"
    "execute_native_thread_routine,operator new*,operator delete*,"
    /* Rust */
    "core::*,alloc::*,<std::*,<core::*,<alloc::*,__rust*,rust_panic*,rust_begin_unwind,"
    "panic_abort::*,"
    /* C */
    "_start,abort,raise,gsignal,pthread_*,__pthread_*,__libc_*,__GI_*,start_thread,clone,clone3,"
    "__clone*,__restore_rt,__assert*,__stack_chk_fail*,__fortify_fail,__chk_fail,*_chk,"
    "malloc_printerr,_int_malloc,_int_free,_int_realloc,malloc,calloc,realloc,free,cfree,"
    "__futex_*,__lll_*,__mem*,__str*,";
static const char reporting_functions[] =
    "*assert_fail,g_assertion_message*,g_log*,google::LogMessage*,absl::log_internal::*,"
    "Py_FatalError,__sanitizer::*,__asan*,__ubsan*,__interceptor_*,";
static const char system_paths[] = "/usr/lib*,/lib*,/usr/bin/*,/usr/sbin/*,/bin/*,/sbin/*,";
static const char runtime_sources[] =
    "/usr/include/*,/usr/lib/gcc/*,/usr/lib/llvm*,/usr/bin/../*,/rustc/*,/usr/src/rustc*,";

/* A comma ends each pattern, and a star may stand at one of its ends. */
static bool matches_any(const char *text, const char *patterns) {
  size_t size = text ? strlen(text) : 0;
  for (const char *end; text && (end = strchr(patterns, ',')); patterns = end + 1) {
    bool is_suffix = *patterns == '*';
    bool has_star = is_suffix || end[-1] == '*';
    size_t length = end - patterns - has_star;
    if ((has_star ? size >= length : size == length) &&
        memcmp(is_suffix ? text + size - length : text, patterns + is_suffix, length) == 0)
      return true;
  }
  return false;
}

static CodeOwner native_owner(const Classifier *classifier, Position position) {
  const Module *module = position.frame->site->module;
  const SourceFrame *source = position.source;
  const Module *program = position.stack->process->executable;
  if (!module) return position.frame->site->is_executable ? CODE_LIBRARY : CODE_RUNTIME;
  /* A program may have its own namespace core or function g_login, but not in a file of theirs. */
  bool has_own_source = source->file && !matches_any(source->file, runtime_sources) &&
                        !strstr(source->file, "library/") && !strstr(source->file, "include/c++");
  bool goes_by_name =
      !has_own_source || (source->function && (strstr(source->function, "assert_fail") ||
                                               strstr(source->function, "LogMessage")));
  if (module_is_runtime(module) || position.frame->is_signal_stub ||
      (goes_by_name && matches_any(source->function, runtime_functions)) ||
      matches_any(source->file, runtime_sources))
    return CODE_RUNTIME;
  if ((goes_by_name && matches_any(source->function, reporting_functions)) ||
      (source->function && classifier->is_reporter(classifier->data, source->function)))
    return CODE_REPORTER;
  /* To a program that is itself installed, its libraries are as much its own. */
  return matches_any(module->path, system_paths) && program &&
                 !matches_any(program->path, system_paths)
             ? CODE_LIBRARY
             : CODE_USER;
}

CodeOwner frame_owner(const Classifier *classifier, LogicalFrame frame) {
  return frame.runtime ? frame.runtime->language->owner(frame.position.source)
                       : native_owner(classifier, frame.position);
}

/* In a static program, the C library's inner functions have any name, but no lines. */
static bool is_linked_in_library(Position position, uint32_t end) {
  const Module *module = position.frame->site->module;
  if (position.source->file || core_auxv(position.stack->process->core, AT_BASE)) return false;
  for (uint32_t number = position_number(position) + 1; number < end; number++) {
    Position outer = position_at(position.stack, number);
    if (outer.frame->site->module == module && outer.source->file) return true;
  }
  return false;
}

/* The first of the frames with the best owner, among those of runtimes or the native ones. */
static uint32_t blame_among(const Classifier *classifier, FrameList list, uint32_t start,
                            bool of_runtimes) {
  uint32_t end = frame_list_length(list);
  if (!of_runtimes) end = MIN(end, start + NATIVE_FRAMES_EXAMINED);
  uint32_t best = of_runtimes ? UINT32_MAX : start;
  CodeOwner best_owner = CODE_RUNTIME;
  for (uint32_t i = start, seen = 0;
       i < end && seen < RUNTIME_FRAMES_EXAMINED && best_owner != CODE_USER; i++) {
    LogicalFrame frame = frame_list_at(list, i);
    if (of_runtimes ? !frame.runtime : frame.position.frame->found_by == FOUND_BY_SCAN) continue;
    if (!seen++) best = i;
    CodeOwner owner = frame_owner(classifier, frame);
    if (owner <= best_owner ||
        (!of_runtimes && owner == CODE_USER && is_linked_in_library(frame.position, end)))
      continue;
    best = i;
    best_owner = owner;
  }
  return best;
}

uint32_t stack_blame(const Classifier *classifier, const Stack *stack, uint32_t start) {
  return blame_among(classifier, native_frames(stack), start, false);
}

uint32_t runtime_blame(const Classifier *classifier, FrameList list) {
  return list.frames ? blame_among(classifier, list, 0, true) : UINT32_MAX;
}

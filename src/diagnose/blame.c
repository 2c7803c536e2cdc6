#include "coreinspect/diagnose/blame.h"

enum { FRAMES_EXAMINED = 512 };

static bool matches_any(const char *text, const char *const *patterns) {
  for (; text && *patterns; patterns++) {
    size_t length = strlen(*patterns);
    bool is_suffix = **patterns == '*';
    bool is_prefix = (*patterns)[length - 1] == '*';
    if (is_suffix ? g_str_has_suffix(text, *patterns + 1)
                  : strncmp(text, *patterns, length + (is_prefix ? -1 : 1)) == 0)
      return true;
  }
  return false;
}

static bool is_runtime_function(const char *function) {
  static const char *const names[] = {
      /* Linked statically or inlined, the runtimes are in the program's own module. */
      "std::*", "__gnu_cxx::*", "__cxxabiv1::*", "core::*", "alloc::*", "<std::*", "<core::*",
      "<alloc::*", "__cxa_*", "__gxx_*", "_Unwind_*", "__clang_call_terminate", "__rust*",
      "rust_panic*", "rust_begin_unwind", "panic_abort::*", "_start", "abort", "raise", "gsignal",
      "pthread_*", "__pthread_*", "__libc_*", "__GI_*", "start_thread", "clone", "clone3",
      "__clone*", "__restore_rt", "__assert*", "__stack_chk_fail*", "__fortify_fail", "__chk_fail",
      "*_chk", "malloc_printerr", "_int_malloc", "_int_free", "_int_realloc", "malloc", "calloc",
      "realloc", "free", "cfree", "__futex_*", "__lll_*", "__mem*", "__str*",
      "execute_native_thread_routine", "operator new*", "operator delete*",
      /* These only report what their callers found. */
      "*assert_fail", "g_assertion_message*", "g_log*", "google::LogMessage*",
      "absl::log_internal::*", "Py_FatalError", "__sanitizer::*", "__asan*", "__ubsan*",
      "__interceptor_*", NULL};
  return matches_any(function, names);
}

static bool is_system_path(const char *path) {
  static const char *const directories[] = {"/usr/lib*", "/lib*",   "/usr/bin/*", "/usr/sbin/*",
                                            "/bin/*",    "/sbin/*", NULL};
  return matches_any(path, directories);
}

CodeOwner frame_owner(const Frameworks *frameworks, Position position) {
  static const char *const sources[] = {"/usr/include/*",
                                        "/usr/lib/gcc/*",
                                        "/usr/lib/llvm*",
                                        "/usr/bin/../*",
                                        "/rustc/*",
                                        "/usr/src/rustc*",
                                        NULL};
  const Module *module = position.frame->site->module;
  const SourceFrame *source = position.source;
  const Module *program = position.stack->process->executable;
  if (!module) return position.frame->site->is_executable ? CODE_SYSTEM : CODE_RUNTIME;
  /* A program may have its own namespace core or function g_login, but not in a file of theirs. */
  bool has_own_source = source->file && !matches_any(source->file, sources) &&
                        !strstr(source->file, "library/") && !strstr(source->file, "include/c++");
  bool is_reporter = source->function && (strstr(source->function, "assert_fail") ||
                                          strstr(source->function, "LogMessage"));
  if (module_is_runtime(module) || position.frame->is_signal_stub ||
      ((!has_own_source || is_reporter) && is_runtime_function(source->function)) ||
      (source->function && frameworks_skip_function(frameworks, source->function)))
    return CODE_RUNTIME;
  if (source->file && !has_own_source && matches_any(source->file, sources)) return CODE_RUNTIME;
  /* To a program that is itself installed, its libraries are as much its own. */
  return is_system_path(module->path) && program && !is_system_path(program->path) ? CODE_SYSTEM
                                                                                   : CODE_USER;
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

uint32_t stack_blame(const Frameworks *frameworks, const Stack *stack, uint32_t start) {
  uint32_t end = MIN(stack_depth(stack), start + FRAMES_EXAMINED);
  uint32_t in_system = UINT32_MAX;
  for (uint32_t number = start; number < end; number++) {
    Position position = position_at(stack, number);
    if (position.frame->found_by == FOUND_BY_SCAN) break;
    CodeOwner owner = frame_owner(frameworks, position);
    if (owner == CODE_USER && !is_linked_in_library(position, end)) return number;
    if (owner == CODE_SYSTEM) in_system = MIN(in_system, number);
  }
  return in_system == UINT32_MAX ? start : in_system;
}

#include "coreinspect/debuginfo/compilation.h"
#include "coreinspect/lang/language.h"

/* Linked statically or inlined, the runtimes are in the program's own module. */
static const char runtime_functions[] =
    /* C++ */
    "std::*,__gnu_cxx::*,__cxxabiv1::*,__cxa_*,__gxx_*,_Unwind_*,__clang_*,"
    "execute_native_thread_routine,operator new*,operator delete*,"
    /* C */
    "_start,abort,raise,gsignal,pthread_*,__pthread_*,__libc_*,__GI_*,start_thread,clone,clone3,"
    "__clone*,__restore_rt,__assert*,__stack_chk_fail*,__fortify_fail,__chk_fail,*_chk,"
    "malloc_printerr,_int_malloc,_int_free,_int_realloc,malloc,calloc,realloc,free,cfree,"
    "__futex_*,__lll_*,__mem*,__str*,"
    /* cgo */
    "_cgo*,x_cgo_*,crosscall*,";
static const char start_functions[] =
    "start_thread,__libc_start_*,generic_start_main,_start,clone,clone3,__clone*,";
static const char rust_functions[] = "__rust*,rust_panic*,rust_begin_unwind,__rg_oom,__rdl_oom,";
static const char rust_crates[] =
    "core,std,alloc,panic_abort,panic_unwind,__rustc,compiler_builtins,hashbrown,";
static const char ending_functions[] =
    "g_assertion_message*,g_log,g_logv,g_log_structured*,google::LogMessage*,absl::*log_internal::*"
    ","
    "absl::*raw_logging_internal::*,QMessageLogger::fatal,qt_assert*,Py_FatalError,_Py_FatalError*"
    ",";
static const char reporting_functions[] =
    "*assert_fail,g_log*,_g_log_abort,absl::*internal_statusor::*,";
static const char sanitizer_functions[] =
    "__sanitizer*,__asan*,__lsan*,__msan*,__tsan*,__ubsan*,__interceptor_*,___interceptor_*,";
static const char sanitizer_modules[] = "libasan.*,liblsan.*,libtsan.*,libubsan.*,libclang_rt.*,";
static const char system_paths[] = "*/usr/lib*,/lib*,*/usr/bin/*,*/usr/sbin/*,/bin/*,/sbin/*,";
static const char toolchain_sources[] =
    "*/usr/include/*,/usr/lib/llvm*,/usr/bin/../*,/rustc/*,/rust/deps/*,/usr/src/rustc*,"
    "/usr/*-linux-*/include/*,*include/c++/*,*/lib/gcc/*,*/lib/clang/*,"
    "*/compiler-rt/lib/*,*/libsanitizer/*,*/libstdc++-v3/*,*/rustlib/src/*,"
    "*cgo-gcc-*,*_cgo_export.c,"
    "library/core/src/*.rs,library/std/src/*.rs,library/alloc/src/*.rs,library/panic_*/src/*.rs,";

/* The pattern ends at a comma, and a star in it stands for any text. */
static bool matches(const char *text, const char *pattern) {
  for (; *pattern != '*'; text++, pattern++) {
    if (*pattern == ',') return !*text;
    if (*pattern != *text) return false;
  }
  if (*++pattern == ',') return true;
  for (; (text = strchr(text, *pattern)); text++)
    if (matches(text, pattern)) return true;
  return false;
}

static bool matches_any(const char *text, const char *patterns) {
  for (; text && *patterns; patterns = strchr(patterns, ',') + 1)
    if (matches(text, patterns)) return true;
  return false;
}

bool symbol_is_of_runtime(const char *symbol) {
  return matches_any(symbol, runtime_functions) ||
         matches_any(symbol,
                     "_ZSt*,_ZNSt*,_ZNKSt*,_ZNSo*,*printf,fputs,puts,fwrite,fputc,fflush,_IO_*,");
}

bool function_ends_program(const char *function) {
  return matches_any(function, ending_functions) ||
         matches_any(function,
                     "std::terminate,std::panicking::*panic_with_hook,__asan_report*,__asan::*"
                     "Report*,*__ubsan_handle_*,__msan_warning*,__tsan::Report*,");
}

bool function_starts_thread(const char *function) { return matches_any(function, start_functions); }

bool file_is_toolchains(const char *path) { return matches_any(path, toolchain_sources); }

bool frame_is_sanitizers(const Frame *frame) {
  const Site *site = frame->site;
  return site->module && (matches_any(site->module->name, sanitizer_modules) ||
                          matches_any(site_outermost(site)->function, sanitizer_functions));
}

bool file_is_header(const char *path) {
  return matches_any(path, "*.h,*.hh,*.hpp,*.hxx,*.inl,*.ipp,*.tcc,");
}

bool source_is_accessor(const SourceFrame *source) {
  enum { LONGEST = 8 };
  return file_is_header(source->file) &&
         source->line - scope_declared_line(source->scope) <= LONGEST;
}

/* C++ has namespaces called core too, but Rust's symbols end in a hash or start with _R. */
bool symbol_is_rust(const char *symbol) {
  const char *hash = g_strrstr(symbol, "17h");
  return g_str_has_prefix(symbol, "_R") ||
         (hash && strspn(hash + 3, "0123456789abcdef") == 16 && hash[19] == 'E');
}

static bool frame_is_rust(Position position) {
  const Site *site = position.frame->site;
  Symbol symbol;
  return module_symbol_at(site->module, site->address, SYMBOL_CODE, &symbol) &&
         symbol_is_rust(symbol.name);
}

/* "core::x", or "<T as Trait>::x" in which no path starts with another crate. */
static bool is_in_rusts_crates(const char *name) {
  bool has_path = false;
  for (const char *at = name; *at && (at == name || *name == '<');) {
    size_t length = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    if (length && g_str_has_prefix(at + length, "::") && (at == name || at[-1] != ':')) {
      g_autofree char *crate = g_strndup(at, length);
      if (!matches_any(crate, rust_crates)) return false;
      has_path = true;
    }
    /* What std's generic code is used with does not make it the user's. */
    if (has_path && at[length] == '<' && !strstr(at, " as ")) break;
    at += MAX(length, 1);
  }
  return has_path;
}

/* Linkers put the C library after the program's own code, and start with this function of it. */
uint64_t find_linked_libc(const Process *process) {
  Symbol symbol;
  return process_is_static(process) && process->executable &&
                 module_find_symbol(process->executable, "__libc_start_main", &symbol)
             ? symbol.address
             : 0;
}

static bool is_runtimes(const Classifier *classifier, Position position) {
  const Site *site = position.frame->site;
  const SourceFrame *source = position.source;
  const char *name = source->function;
  if (module_is_runtime(site->module) || position.frame->is_signal_stub ||
      file_is_toolchains(source->file))
    return true;
  if (classifier->linked_libc && site->module == position.stack->process->executable &&
      (site->address >= classifier->linked_libc ||
       matches_any(site_outermost(site)->function, "abort,raise,__*,")))
    return true;
  /* A program may have its own function pthread_pool, in a file of its own. */
  if (!name || (source->file && !g_str_has_prefix(name, "__clang_"))) return false;
  return matches_any(name, runtime_functions) || matches_any(name, rust_functions) ||
         (is_in_rusts_crates(name) && frame_is_rust(position));
}

static CodeOwner native_owner(const Classifier *classifier, Position position) {
  const Module *module = position.frame->site->module;
  const char *name = position.source->function;
  const Module *program = position.stack->process->executable;
  if (!module) return position.frame->site->is_executable ? CODE_LIBRARY : CODE_RUNTIME;
  if (position.source->origin)
    return position.source->origin <= ORIGIN_TOOLCHAIN    ? CODE_RUNTIME
           : position.source->origin == ORIGIN_DEPENDENCY ? CODE_LIBRARY
                                                          : CODE_USER;
  if (is_runtimes(classifier, position)) return CODE_RUNTIME;
  bool is_own = position.source->file && module == program && name &&
                !strstr(name, "assert_fail") && !strstr(name, "::") && *name != '_';
  if (frame_is_sanitizers(position.frame) ||
      (!is_own &&
       (matches_any(name, ending_functions) || matches_any(name, reporting_functions))) ||
      classifier->is_skipped(classifier->data, (LogicalFrame){.position = position}))
    return CODE_REPORTER;
  /* To a program that is itself installed, its libraries are as much its own. */
  return matches_any(module->path, system_paths) && program &&
                 !matches_any(program->path, system_paths)
             ? CODE_LIBRARY
             : CODE_USER;
}

CodeOwner frame_owner(const Classifier *classifier, LogicalFrame frame) {
  if (!frame.runtime) return native_owner(classifier, frame.position);
  return classifier->is_skipped(classifier->data, frame)
             ? CODE_REPORTER
             : frame.runtime->language->owner(frame.position.source);
}

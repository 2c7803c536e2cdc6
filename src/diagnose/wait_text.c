/* What a thread waits for, in words. */
#include "coreinspect/image/symbols.h"
#include "coreinspect/value/naming.h"
#include "hangs.h"

static char *stream_lock_name(const Process *process, uint64_t lock) {
  enum { LOCK_IN_FILE = 0x88 };
  static const char *const streams[] = {"stdin", "stdout", "stderr"};
  for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
    g_autofree char *name = g_strdup_printf("_IO_2_1_%s_", streams[i]);
    Symbol file;
    if (process_find_runtime_symbol(process, name, &file) &&
        process_word_or_zero(process, file.address + LOCK_IN_FILE) == lock)
      return g_strconcat("the lock of ", streams[i], NULL);
  }
  return NULL;
}

/* For the runtimes' own objects, whose symbols would mean nothing to a user. */
static char *runtime_object_name(const Process *process, const Wait *wait) {
  if (wait->name) return g_strdup(wait->name);
  if (wait->maker == MAKER_MALLOC) return g_strdup("malloc's lock");
  if (wait->maker == MAKER_STDIO) return stream_lock_name(process, wait->object);
  if (wait->maker == MAKER_OPENMP)
    return g_strdup(wait->kind == WAIT_BARRIER ? "an OpenMP barrier" : "an OpenMP lock");
  if (wait->kind == WAIT_FUTURE) return g_strdup("a future");
  if (wait->kind == WAIT_INITIALIZATION && wait->maker == MAKER_CXX)
    return g_strdup("the initialization of a static");
  const Module *module = process_module_at(process, wait->object);
  if (module && wait->kind == WAIT_MUTEX && g_str_has_prefix(module->name, "ld-") &&
      !process_uses_musl(process))
    return g_strdup("the dynamic linker's lock");
  return NULL;
}

static char *variable_name_of(const Facts *facts, const Wait *wait) {
  static const uint8_t sizes[] = {
      [WAIT_MUTEX] = 48,   [WAIT_RWLOCK] = 56,        [WAIT_CONDITION] = 48, [WAIT_SEMAPHORE] = 32,
      [WAIT_BARRIER] = 32, [WAIT_INITIALIZATION] = 4, [WAIT_FUTEX] = 4};
  GString *name = g_string_new(NULL);
  return g_string_free(
      name, !address_append_name(facts->inspector, wait->object, sizes[wait->kind], name, NULL));
}

char *wait_object_name(const Facts *facts, const Wait *wait) {
  char *name = runtime_object_name(inspector_process(facts->inspector), wait);
  return name ? name : variable_name_of(facts, wait);
}

static char *object_text(const Facts *facts, const Wait *wait, bool says_kind) {
  char *special = runtime_object_name(inspector_process(facts->inspector), wait);
  if (special) return special;
  const char *kind = wait->noun                   ? wait->noun
                     : wait->maker == MAKER_STDIO ? "stream lock"
                     : wait->maker == MAKER_LIBC  ? "libc's lock"
                                                  : wait_kind_name(wait->kind);
  g_autofree char *name = variable_name_of(facts, wait);
  if (name && wait->kind == WAIT_INITIALIZATION)
    return g_strconcat("the initialization of ", name, NULL);
  if (name && !says_kind && wait->maker != MAKER_LIBC) return g_steal_pointer(&name);
  if (name) return g_strjoin(" ", kind, name, NULL);
  if (!wait->object) return g_strconcat("a ", kind, NULL);
  return g_strdup_printf("%s %s0x%" G_GINT64_MODIFIER "x", kind,
                         wait->is_approximate ? "near " : "", wait->object);
}

char *wait_object_text(const Facts *facts, const Wait *wait) {
  return object_text(facts, wait, false);
}

static bool may_show_owner(const Facts *facts, const Wait *wait) {
  return wait->owner && (wait->owner_index >= 0 || may_show_number(facts, (uint32_t)wait->owner));
}

char *wait_describe(const Facts *facts, const Wait *wait) {
  if (wait->kind == WAIT_SYSTEM_CALL)
    return g_strdup(wait->system_call ? wait->system_call : "a system call");
  if (wait->kind == WAIT_JOIN) return g_strdup_printf("thread %d to end", wait->owner);
  g_autofree char *object = object_text(facts, wait, true);
  if (!may_show_owner(facts, wait)) return g_steal_pointer(&object);
  return g_strdup_printf("%s, %s thread %d%s", object,
                         wait->kind == WAIT_BARRIER          ? "not yet reached by"
                         : wait->kind == WAIT_FUTURE         ? "to be set by"
                         : wait->kind == WAIT_INITIALIZATION ? "begun by"
                                                             : "held by",
                         wait->owner, wait->is_owner_gone ? ", which is gone" : "");
}

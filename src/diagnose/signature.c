#include "coreinspect/diagnose/signature.h"

#include "coreinspect/base/text.h"
#include "coreinspect/debuginfo/demangle.h"
#include "coreinspect/debuginfo/spelling.h"

enum {
  FRAMES_NAMED = 3,
  MOST_HEADER_FRAMES = 3,
  MOST_ACCESSORS = 12,
  FRAMES_EXAMINED = 4096,
  TURNS_OF_A_CYCLE = 8,
  ID_DIGITS = 16
};

/* More native calls than this under a runtime's innermost frame are a recursion of their own. */
enum { DEEPEST_CALL = 256 };

static bool is_closure(const char *component) {
  static const char *const starts[] = {"{lambda", "{{closure", "{closure", "$_", "'lambda", NULL};
  return text_starts_with_any(component, starts);
}

static char *plain_name(const char *function) {
  g_autofree char *plain = name_without_arguments(function);
  g_auto(GStrv) components = g_strsplit(plain, "::", -1);
  GString *name = g_string_new(NULL);
  for (char **component = components; *component; component++) {
    if (g_str_has_suffix(*component, " const"))
      (*component)[strlen(*component) - strlen(" const")] = '\0';
    if (strcmp(*component, "(anonymous namespace)") == 0) continue;
    g_string_append_printf(name, "%s%s", name->len ? "::" : "",
                           is_closure(*component) ? "{lambda}" : *component);
    if (is_closure(*component)) break;
  }
  return g_string_free(name, FALSE);
}

char *signature_frame_name(LogicalFrame frame) {
  const SourceFrame *source = frame.position.source;
  if (frame.runtime) return source_frame_text(source);
  if (source->language) return g_strdup(source->function);
  if (source->function) return plain_name(source->function);
  const Module *module = frame.position.frame->site->module;
  return module && !module->is_generated
             ? g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", module->name,
                               frame.position.frame->pc - module->bias)
             : NULL;
}

char *signature_frame_place(LogicalFrame frame) {
  const SourceFrame *source = frame.position.source;
  g_autofree char *name = source ? signature_frame_name(frame) : NULL;
  return name && !frame.runtime && source->file
             ? source_frame_text(&(SourceFrame){name, source->file, .line = source->line})
             : g_strdup(name);
}

static bool is_generated(LogicalFrame frame) {
  const Module *module = frame.position.frame->site->module;
  return module && module->is_generated;
}

/* Compilers number the functions that they generate, as in fusion.3.clone, or name them by an
 * address. */
static char *stable_name(LogicalFrame frame) {
  g_autofree char *name = signature_frame_name(frame);
  if (!name || !is_generated(frame)) return g_steal_pointer(&name);
  g_auto(GStrv) parts = g_regex_split_simple(
      "\\.clone\\b|[._$#-]?0x[[:xdigit:]]+|[._$#-]\\d+(?![[:alnum:]])", name, G_REGEX_RAW, 0);
  return g_strjoinv("", parts);
}

static void add_name(GPtrArray *names, LogicalFrame frame) {
  const SourceFrame *source = frame.position.source;
  g_autofree char *name =
      frame.runtime ? source_frame_text(&(SourceFrame){source->function, source->file, .line = 0})
                    : stable_name(frame);
  if (name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
    g_ptr_array_add(names, g_steal_pointer(&name));
}

static void sort_from(GPtrArray *names, guint first) {
  if (first < names->len)
    qsort(names->pdata + first, names->len - first, sizeof(char *), text_compare_elements);
}

/* An interpreter's own frames would split the cores of one bug, so they end the list. So do those
 * of an engine that runs generated code. */
static void add_callers(const Facts *facts, FrameList list, uint32_t start, guint count,
                        GPtrArray *names) {
  guint most = count + MOST_HEADER_FRAMES;
  guint accessors = 0;
  bool has_generated = false;
  for (uint32_t i = frame_list_index_of(list, start);
       i < frame_list_length(list) && names->len < MIN(count, most); i++) {
    LogicalFrame frame = frame_list_at(list, i);
    if (frame.runtime) continue;
    if (frame.position.frame->found_by == FOUND_BY_SCAN ||
        position_number(frame.position) - start >= FRAMES_EXAMINED ||
        (names->len && frame.roles & ROLE_INTERPRETER) || (has_generated && !is_generated(frame)))
      break;
    guint before = names->len;
    if (frame_owner(&facts->classifier, frame) > CODE_RUNTIME &&
        !(before && source_is_accessor(frame.position.source) && accessors++ < MOST_ACCESSORS))
      add_name(names, frame);
    has_generated |= names->len > before && is_generated(frame);
    /* Many bugs end in the same few helpers of a header, be those inlined or not. */
    if (count > 1 && file_is_header(frame.position.source->file)) count += names->len - before;
    if (g_strcmp0(frame.position.source->function, "main") == 0) break;
  }
}

/* Names each place of the cycle, among the frames of runtimes or the native ones. */
static void add_recursion(const Facts *facts, FrameList list, uint32_t start, bool of_runtimes,
                          GPtrArray *names) {
  g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
  for (uint32_t i = start, seen = 0; i < frame_list_length(list) && seen < FRAMES_EXAMINED; i++) {
    LogicalFrame frame = frame_list_at(list, i);
    if (of_runtimes && !frame.runtime) continue;
    if (!seen++ && of_runtimes && frame.position.frame - stack_frame(list.stack, 0) > DEEPEST_CALL)
      return;
    void *place = (void *)frame.position.source;
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, place)) + 1;
    g_hash_table_insert(counts, place, GUINT_TO_POINTER(count));
    if (count == TURNS_OF_A_CYCLE &&
        (of_runtimes || frame_owner(&facts->classifier, frame) > CODE_RUNTIME))
      add_name(names, frame);
  }
  sort_from(names, 0);
}

static void add_waiters(const Facts *facts, const Cause *cause, bool of_runtimes,
                        GPtrArray *names) {
  guint first = names->len;
  FOR_EACH_ELEMENT (const int, waiter, cause->stuck) {
    FrameList list = g_array_index(facts->threads, LogicalThread, *waiter).list;
    uint32_t start = stack_frame(list.stack, cause->waits[*waiter].frame)->number;
    uint32_t index =
        of_runtimes ? runtime_blame(&facts->classifier, list)
                    : frame_list_index_of(list, stack_blame(&facts->classifier, list.stack, start));
    if (index != UINT32_MAX) add_name(names, frame_list_at(list, index));
  }
  sort_from(names, first);
}

/* An inlined accessor is not blamed, but it is signed, as it would be if it were not inlined. */
static uint32_t first_signed(const Facts *facts, const Cause *cause) {
  uint32_t first = thread_blame(&facts->classifier, cause->thread, cause->asker);
  return stack_frame_numbered(cause->stack, first) ==
                 stack_frame_numbered(cause->stack, cause->blamed)
             ? first
             : cause->blamed;
}

static void add_blamed(const Facts *facts, const Cause *cause, GPtrArray *names) {
  /* A library's innermost function tells its bugs apart; the user's frames tell the rest. */
  uint32_t first = cause->asker;
  while (first < cause->blamed &&
         frame_owner(&facts->classifier, frame_list_at(native_frames(cause->stack), first)) !=
             CODE_LIBRARY)
    first++;
  if (first < cause->blamed && position_at(cause->stack, first).source->function)
    add_callers(facts, cause->thread->list, first, 1, names);
  add_callers(facts, cause->thread->list, first_signed(facts, cause),
              cause_kind_traits(cause->kind) & SIGNED_BY_ONE_FRAME ? 1 : FRAMES_NAMED, names);
}

/* With none of the program's frames, the outermost public function of the runtime tells bugs apart.
 * Its inner ones differ between releases, and have names only where its debug info is installed. */
static void add_public_function(const Cause *cause, GPtrArray *names) {
  const Frame *first = stack_frame_numbered(cause->stack, cause->origin);
  const Frame *last = stack_last_within(cause->stack, first, FRAMES_EXAMINED);
  for (const Frame *frame = first; frame <= last; frame++) {
    Symbol symbol;
    Module *module = frame->site->module;
    if (!module || frame->site->reader ||
        !module_symbol_at(module, frame->site->address, SYMBOL_CODE, &symbol) ||
        (!symbol.is_exported && !process_is_static(cause->stack->process)) ||
        g_regex_match_simple("clone|start|raise|kill", symbol.name, G_REGEX_RAW, 0))
      continue;
    g_ptr_array_set_size(names, 0);
    g_ptr_array_add(names, demangle_symbol(symbol.name));
  }
  if (!names->len) add_name(names, frame_list_at(native_frames(cause->stack), cause->origin));
}

static void collect_names(const Facts *facts, const Cause *cause, GPtrArray *names) {
  CauseTraits traits = cause_kind_traits(cause->kind);
  const GArray *cycle = traits & SIGNED_BY_WAITERS ? cause->stuck : NULL;
  /* Where the holder of a lock is gone, who happens to wait for it is chance. */
  if (cycle && !cycle->len && cause->identity) return;
  if (cause->signed_as) {
    g_ptr_array_add(names, g_strdup(cause->signed_as));
    if (cause->caller.position.source) add_name(names, cause->caller);
    return;
  }
  if (traits & SIGNED_BY_RECURSION) {
    if (cause->thread->is_woven) add_recursion(facts, cause->thread->list, 0, true, names);
    if (names->len) return;
    add_recursion(facts, native_frames(cause->stack), cause->origin, false, names);
  }
  if (cycle) add_waiters(facts, cause, false, names);
  if (!names->len) add_blamed(facts, cause, names);
  if (cycle)
    add_waiters(facts, cause, true, names);
  else if (cause->caller.runtime)
    add_name(names, cause->caller);
  if (!names->len) add_public_function(cause, names);
  if (cause->later_failure.source)
    add_name(names, (LogicalFrame){.position = cause->later_failure});
}

/* A name may end in a version, as clang-14 does, or in the hash that Cargo gives each build. */
static char *program_family(const Process *process) {
  g_auto(GStrv) parts =
      g_regex_split_simple("(?<=.)(?:-[0-9a-f]{16}|-\\d+|-?\\d+(?:\\.\\d+)+[a-z]?)$",
                           process_name(process), G_REGEX_RAW, 0);
  return g_strdup(*parts ? *parts : "");
}

Signature signature_compute(const Facts *facts, const Cause *cause) {
  Signature signature = {.frames = g_ptr_array_new_with_free_func(g_free)};
  collect_names(facts, cause, signature.frames);
  g_autofree char *program = program_family(cause->stack->process);
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "%s\n%s\n%s\n%u", program, cause_kind_name(cause->kind),
                  cause->identity ? cause->identity : "",
                  cause_kind_traits(cause->kind) & SIGNED_BY_RANK ? cause->rank : 0);
  for (guint i = 0; i < signature.frames->len; i++)
    g_string_append_printf(text, "\n%s", (char *)signature.frames->pdata[i]);
  g_autofree char *hash =
      g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, (gssize)text->len);
  signature.id = g_strdup_printf("v2:%.*s", ID_DIGITS, hash);
  return signature;
}

void signature_clear(Signature *signature) {
  g_free(signature->id);
  g_ptr_array_unref(signature->frames);
}

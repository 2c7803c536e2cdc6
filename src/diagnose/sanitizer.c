/* What a sanitizer found, if it was set to abort. Only AddressSanitizer keeps its report as text.
 */
#include "coreinspect/diagnose/signature.h"
#include "leftovers.h"
#include "statement.h"

enum { FEWEST_FRAMES = 3, LONGEST_GAP = 2, LONGEST_REPORT = 1 << 16 };

typedef struct {
  Diagnosis *diag;
  const Frame *entry; /* the sanitizer's outermost frame */
  char *type;         /* as the sanitizer calls the error */
} Finding;

static const char *name_of(const Frame *frame) {
  const char *name = frame_name(frame);
  return name ? name : "";
}

static char *find_group(const char *pattern, const char *text) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* The report's stacks have addresses, with or without a symbolizer. */
static void note_stack(Diagnosis *diag, const char *report, const char *heading, const char *verb) {
  DebugInfo *info = inspector_debug_info(diag->inspector);
  g_autofree char *pattern = g_strdup_printf("%s by thread[^\\n]*\\n((?: +#[^\\n]*\\n)+)", heading);
  g_autofree char *lines = find_group(pattern, report);
  for (const char *at = lines; at && (at = strchr(at, '#')); at = strchr(at, '\n')) {
    const char *number = strstr(at, " 0x");
    uint64_t pc = number ? g_ascii_strtoull(number, NULL, 16) : 0;
    Frame frame = {pc + 1, .site = debug_info_site(info, pc)};
    debug_info_describe(info, frame.site);
    for (unsigned i = 0; i < frame.site->frame_count; i++) {
      Position position = {diag->cause->stack, &frame, &frame.site->frames[i]};
      if (frame_is_plumbing(&diag->facts->classifier, position)) continue;
      g_autofree char *place = signature_frame_place((LogicalFrame){.position = position});
      if (place) add_evidence(diag, "the block was %s in %s", verb, place);
      return;
    }
  }
}

static char *find_report(Finding *finding) {
  const Process *process = finding->diag->process;
  g_autoptr(GPtrArray) blocks = leftover_blocks(finding->diag, finding->entry);
  for (guint i = 0; i < blocks->len; i++) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (!bytes_start_with(core_view(process->core, (uint64_t)blocks->pdata[i], 2), "==")) continue;
    process_read_string(process, (uint64_t)blocks->pdata[i], LONGEST_REPORT, text);
    if (strstr(text->str, "Sanitizer: ")) return g_strdup(text->str);
  }
  return NULL;
}

static void read_address_report(Finding *finding) {
  Diagnosis *diag = finding->diag;
  g_autofree char *coloured = find_report(finding);
  g_auto(GStrv) pieces =
      g_regex_split_simple("\033\\[[\\d;]*m", coloured ? coloured : "", G_REGEX_RAW, 0);
  g_autofree char *all = g_strjoinv("", pieces);
  /* Errors that it was told to survive come first. */
  const char *report = g_strrstr(all, "ERROR: ");
  if (!report) return;
  finding->type = find_group("SUMMARY: \\w+: ([a-z][\\w-]+)", report);
  if (!finding->type)
    finding->type = find_group("Sanitizer: (?:attempting )?([a-z][\\w-]+)", report);
  diag->cause->brief = find_group("\\n((?:READ|WRITE) of size \\d+)", report);
  g_autofree char *position = find_group(
      "is located (\\d+ bytes [a-z ]+ (?:\\d+-byte region|global variable '[\\w:]+'))", report);
  if (position) add_evidence(diag, "the address is %s", position);
  note_stack(diag, report, "freed", "freed");
  note_stack(diag, report, "allocated", "allocated");
}

/* ThreadSanitizer's record starts with its type, a tag, and lists of three words each. */
static const char *type_of_thread_report(const Process *process, uint64_t address) {
  static const char *const types[] = {"data race",
                                      "data race on vptr",
                                      "heap-use-after-free",
                                      "heap-use-after-free",
                                      "race on external object",
                                      "thread leak",
                                      "destroy of a locked mutex",
                                      "double lock of a mutex",
                                      "use of an invalid mutex",
                                      "unlock of an unlocked mutex",
                                      "read lock of a write locked mutex",
                                      "read unlock of a write locked mutex",
                                      "signal-unsafe call inside of a signal",
                                      "signal handler spoils errno",
                                      "lock-order-inversion"};
  enum { LISTS = 5, HEAD = 2, LARGEST_TAG = 1024, LONGEST_LIST = 1024, ACCESSES = 1, RACES = 5 };
  uint64_t words[HEAD + 3 * LISTS];
  uint64_t type = process_uint_or_zero(process, address, 4);
  unsigned filled = 0;
  if (type >= G_N_ELEMENTS(types) ||
      process_read_words(process, address, words, G_N_ELEMENTS(words)) || words[1] >= LARGEST_TAG)
    return NULL;
  for (unsigned i = 0; i < LISTS; i++) {
    const uint64_t *list = &words[HEAD + 3 * i];
    if (list[1] < list[0] || list[2] < list[1] || list[2] - list[0] > LONGEST_LIST ||
        (list[0] && !process_is_mapped(process, list[0])))
      return NULL;
    filled |= (list[1] > list[0]) << i;
  }
  return filled && (type < RACES) == (filled >> ACCESSES & 1) ? types[type] : NULL;
}

static void read_thread_report(Finding *finding) {
  g_autoptr(GPtrArray) blocks = leftover_blocks(finding->diag, finding->entry);
  const char *found = NULL;
  for (guint i = 0; i < blocks->len; i++) {
    const char *type = type_of_thread_report(finding->diag->process, (uint64_t)blocks->pdata[i]);
    if (type && found && strcmp(type, found) != 0) return;
    if (type) found = type;
  }
  finding->type = g_strdup(found);
}

/* Each check has a handler of its own, whose frames may still have the error's usual name. */
static void read_behavior_report(Finding *finding) {
  Diagnosis *diag = finding->diag;
  Cause *cause = diag->cause;
  g_autofree char *handler =
      find_group("__ubsan_handle_(\\w+?)(?:_v1)?(?:_abort)?$", name_of(finding->entry));
  if (!handler) return;
  set_identity(diag, handler);
  cause->message = read_behavior_message(diag, finding->entry);
  finding->type = cause->message ? find_group("^([a-z ]+): ", cause->message) : NULL;
  size_t length = finding->type ? strlen(finding->type) + strlen(": ") : 0;
  cause->brief = g_strdup(cause->message ? cause->message + length : NULL);
  if (!finding->type) finding->type = g_strdelimit(g_strdup(handler), "_", ' ');
}

static void read_memory_report(Finding *finding) {
  if (g_str_has_prefix(name_of(finding->entry), "__msan_warning") ||
      is_called_by_runtime(finding->diag, "interceptor"))
    finding->type = g_strdup("use-of-uninitialized-value");
}

static void read_leak_report(Finding *finding) { finding->type = g_strdup("memory leaks"); }

/* AddressSanitizer has the first two inside it. */
static const struct Tool {
  const char *name, *functions, *module;
  void (*read)(Finding *finding);
} tools[] = {
    {"UndefinedBehaviorSanitizer", "__ubsan", "ubsan", read_behavior_report},
    {"LeakSanitizer", "__lsan::HandleLeaks", "lsan", read_leak_report},
    {"AddressSanitizer", "__asan", "asan", read_address_report},
    {"ThreadSanitizer", "__tsan", "tsan", read_thread_report},
    {"MemorySanitizer", "__msan", "msan", read_memory_report},
};

/* Linked into the program, a sanitizer's inner functions have any name, but no lines. */
static const Frame *find_entry(const Diagnosis *diag) {
  const Frame *last = stack_last_sure_frame(diag->cause->stack);
  const Frame *asker = asking_frame(diag->cause);
  const Frame *entry = NULL;
  unsigned count = 0;
  for (const Frame *frame = diag->frame;
       frame < last && (frame <= asker || (entry && frame <= entry + 1 + LONGEST_GAP)); frame++) {
    if (frame_is_sanitizers(frame)) {
      entry = frame;
      count++;
    } else if (frame >= asker && (!entry || frame->site->frames->file ||
                                  frame->site->module != entry->site->module)) {
      break;
    }
  }
  /* One or two only intercept the program's own call of abort. */
  return count >= FEWEST_FRAMES ||
                 (entry && !strstr(name_of(entry), "abort") && !strstr(name_of(entry), "raise") &&
                  g_str_has_prefix(name_of(entry), "__"))
             ? entry
             : NULL;
}

static const struct Tool *find_tool(const Diagnosis *diag, const Frame *entry) {
  const struct Tool *end = tools + G_N_ELEMENTS(tools);
  for (const struct Tool *tool = tools; tool < end; tool++)
    for (const Frame *frame = diag->frame; frame <= entry; frame++)
      if (strstr(name_of(frame), tool->functions)) return tool;
  for (const struct Tool *tool = tools; tool < end; tool++) {
    Symbol symbol;
    g_autofree char *start = g_strdup_printf("__%s_init", tool->module);
    if (tool > tools + 1 && module_find_symbol(entry->site->module, start, &symbol)) return tool;
  }
  return NULL;
}

bool read_sanitizer_report(Diagnosis *diag) {
  Cause *cause = diag->cause;
  Finding finding = {diag, .entry = find_entry(diag)};
  const struct Tool *tool = finding.entry ? find_tool(diag, finding.entry) : NULL;
  if (!tool) return false;
  blame_from(diag, finding.entry[1].number);
  tool->read(&finding);
  g_autofree char *type = finding.type;
  if (type && !cause->identity) set_identity(diag, type);
  if (type && !cause->message && tool != tools)
    cause->message = g_strjoin(": ", tool->name, type, cause->brief, NULL);
  if (!cause->brief) cause->brief = g_strdup("");
  g_string_append_printf(cause->detail, ": %s stopped the program", tool->name);
  return conclude(diag, CAUSE_SANITIZER, "%s found %s", tool->name, type ? type : "an error");
}

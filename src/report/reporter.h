/* What the parts of the report share while it is built. */
#pragma once

#include "coreinspect/privacy/masker.h"
#include "coreinspect/report/report.h"

struct Reporter {
  Analysis *analysis;
  const AnalysisOptions *options;
  ReportStyle style;
  bool labels_frames, omits_arguments;
  Inspector *inspector;
  const Process *process;
  GString *scratch;
  GHashTable *names;         /* JSON strings, by the address of their text */
  GHashTable *shared_frames; /* while several threads are written: the entries of their frames */
  GHashTable *variables;     /* their entries, by what they say */
  Masker *masker;            /* made on first use */
};

static inline void put(json_t *object, const char *key, json_t *value) {
  json_object_set_new_nocheck(object, key, value);
}

static inline const char *text_at(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

static inline json_t *json_hex(uint64_t number) {
  char text[sizeof "0x" + 16];
  snprintf(text, sizeof text, "0x%" G_GINT64_MODIFIER "x", number);
  return json_string_nocheck(text);
}

static inline json_t *json_count_or_null(uint64_t number) {
  return number ? json_integer((json_int_t)number) : json_null();
}

/* privacy.c */

bool reporter_may_show(Reporter *reporter, PrivateData data);
/* A name, path or sentence, made printable and without the user's name; null for NULL. */
json_t *reporter_text(Reporter *reporter, const char *text);
/* The same for text that outlives the reporter, which is converted once. */
json_t *reporter_name(Reporter *reporter, const char *name);
/* An array of `count` strings. */
json_t *reporter_texts(Reporter *reporter, const void *texts, size_t count);
/* False for a number or wild address that may be a piece of text or of a key. */
bool reporter_may_show_number(Reporter *reporter, uint64_t number);
json_t *reporter_address(Reporter *reporter, uint64_t address);
const Masker *reporter_masker(Reporter *reporter);
/* Applies the rules that need the whole tree, and returns it. */
json_t *reporter_finish(Reporter *reporter, json_t *tree);
/* Lists what is hidden, and the version of the rules that the tree has been through. */
void put_hidden(json_t *report, unsigned shown);

/* The parts of a tree. */

json_t *build_process(Reporter *reporter);
/* The arguments and the environment, as far as they are not shown. */
void add_hidden_words(Reporter *reporter, Masker *masker);

json_t *build_crash(Reporter *reporter);
void summary_append_message(GString *summary, const char *program, const char *message);

json_t *build_thread(Reporter *reporter, const ListedThread *listed);
/* Sets "threads" and "outlines". */
void put_threads(Reporter *reporter, json_t *report);
void put_thread_name(Reporter *reporter, json_t *entry, const Stack *stack);
void put_stack_end(Reporter *reporter, json_t *entry, const LogicalThread *thread);
json_t *build_registers(Reporter *reporter, const Registers *registers);
/* Sets a thread's "folds" and "frames", which are what a native debugger shows, and its "woven". */
void put_frames(Reporter *reporter, json_t *entry, const LogicalThread *thread);
json_t *build_frame(Reporter *reporter, FrameList list, uint32_t index, bool with_locals);
/* Sets "pc", "module" and "offset". */
void put_address(Reporter *reporter, json_t *entry, const Frame *frame);
/* Sets "function", "file" and "line". */
void put_place(Reporter *reporter, json_t *entry, const SourceFrame *source);
json_t *build_runtime_place(Reporter *reporter, const SourceFrame *source);

GHashTable *shared_frames_create(void);
json_t *build_variables(Reporter *reporter, Position position, VariableSet set);
json_t *build_locals(Reporter *reporter, LogicalFrame frame);
/* Sets "type", which it takes over, and "value" or "absent". */
void put_reading(Reporter *reporter, json_t *entry, json_t *type, Absence absence,
                 const char *text);
void put_value(Reporter *reporter, json_t *entry, Value value, const FormatOptions *options);

/* The span with the lines from `before` above it to `after` below, as far as they can be had. */
json_t *build_source(Reporter *reporter, const SourceSpan *span, int64_t before, int64_t after);
json_t *build_referrer(Reporter *reporter, const Referrer *referrer);
json_t *build_sections(Reporter *reporter);
json_t *build_modules(Reporter *reporter, bool with_stacks);
json_t *build_warnings(Reporter *reporter);
json_t *build_warning(Reporter *reporter, const char *code, const char *message);

/* What the parts of the report share while it is built. */
#pragma once

#include "coreinspect/diagnose/cause.h"
#include "coreinspect/report/report.h"
#include "masker.h"

typedef struct Builder {
  DebugInfo *info;
  const Process *process;
  const ReportOptions *options;
  GPtrArray *stacks;
  Inspector *inspector;
  Frameworks *frameworks;
  Python *python; /* NULL without an interpreter */
  Cause *cause;
  GPtrArray *sections; /* ReportSection */
  GHashTable *sources; /* the file or NULL, by the path in the core */
  GString *scratch;
  GHashTable *names;     /* JSON strings, by the address of their text */
  GHashTable *variables; /* their entries, by what they say */
  bool *is_on_stack;     /* by Module.index */
  json_t *warnings;
  Masker *masker; /* made on first use */
} Builder;

const Stack *builder_stack(const Builder *builder, int32_t tid);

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

bool builder_may_show(Builder *builder, PrivateData data);
/* A name, path or sentence, made printable and without the user's name; null for NULL. */
json_t *builder_text(Builder *builder, const char *text);
/* The same for text that outlives the builder, which is converted once. */
json_t *builder_name(Builder *builder, const char *name);
/* False for a number or wild address that may be a piece of text or of a key. */
bool builder_may_show_number(Builder *builder, uint64_t number);
json_t *builder_address(Builder *builder, uint64_t address);
const Masker *builder_masker(Builder *builder);
/* Applies the rules that need the whole tree, and returns it. */
json_t *builder_finish(Builder *builder, json_t *tree);
/* Lists what is hidden, and the version of the rules that the tree has been through. */
void put_hidden(json_t *report, unsigned shown);

/* warnings.c */

void builder_warn(Builder *builder, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);
void warn_about_core(Builder *builder);
void warn_about_inputs(Builder *builder);

/* One file each. */

json_t *build_process(Builder *builder);
/* The arguments and the environment, as far as they are not shown. */
void add_hidden_words(Builder *builder, Masker *masker);
Facts builder_facts(Builder *builder);
json_t *build_crash(Builder *builder);
/* What kind of text the message of this kind of crash is. */
TextKind message_kind(const char *crash_kind);
void summary_append_message(GString *summary, const char *program, const char *message);
json_t *build_signature(Builder *builder);
json_t *build_wait(Builder *builder, const Wait *wait);
json_t *build_threads(Builder *builder);
json_t *build_sections(Builder *builder);
/* "name version", from the module's .note.package, or NULL. The caller frees it. */
char *module_package_text(const Module *module);
json_t *build_modules(Builder *builder);

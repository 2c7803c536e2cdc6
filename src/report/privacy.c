#include "builder.h"
#include "coreinspect/base/text.h"
#include "coreinspect/value/format.h"
#include "key_pieces.h"
#include "withhold.h"

enum { PRIVACY_RULES = 1 };

const PrivateKind private_kinds[] = {{PRIVATE_ARGS, "args", "command line"},
                                     {PRIVATE_ENV, "env", "environment"},
                                     {PRIVATE_STRINGS, "strings", "strings"},
                                     {PRIVATE_REGISTERS, "registers", "registers"},
                                     {PRIVATE_HOME, "home", "user names"},
                                     {PRIVATE_MESSAGES, "messages", "messages"},
                                     {0}};

bool builder_may_show(Builder *builder, PrivateData data) { return builder->options->shown & data; }

json_t *builder_text(Builder *builder, const char *text) {
  if (!text) return json_null();
  g_autoptr(GString) safe = g_string_new(NULL);
  text_append_escaped(safe, text, strlen(text), 0);
  if (!builder_may_show(builder, PRIVATE_HOME)) hide_user_names(safe);
  return json_stringn_nocheck(safe->str, safe->len);
}

json_t *builder_name(Builder *builder, const char *name) {
  if (!name) return json_null();
  json_t *string = g_hash_table_lookup(builder->names, name);
  if (!string)
    g_hash_table_insert(builder->names, (void *)name, string = builder_text(builder, name));
  return json_incref(string);
}

bool builder_may_show_number(Builder *builder, uint64_t number) {
  return builder_may_show(builder, PRIVATE_STRINGS) ||
         (!number_reads_as_text(builder->process, &number, sizeof number) &&
          (!number_is_random(number) || number_is_address(builder->process, number)));
}

json_t *builder_address(Builder *builder, uint64_t address) {
  return builder_may_show_number(builder, address) ? json_hex(address) : json_null();
}

const Masker *builder_masker(Builder *builder) {
  if (builder->masker) return builder->masker;
  builder->masker = masker_create(builder->options->shown);
  if (builder->process) add_hidden_words(builder, builder->masker);
  return builder->masker;
}

json_t *builder_finish(Builder *builder, json_t *tree) {
  unsigned shown = builder->options->shown;
  /* Only `--show all`, `print` and `shell` show user names, and they hide nothing. */
  if (shown & PRIVATE_HOME && shown & PRIVATE_MESSAGES) return tree;
  ScreenRules rules = {builder_masker(builder), builder->process,
                       .hides_keys = !(shown & PRIVATE_STRINGS)};
  tree_withhold(tree, shown, &rules);
  return tree;
}

void put_hidden(json_t *report, unsigned shown) {
  json_t *hidden = json_array();
  for (const PrivateKind *kind = private_kinds; kind->name; kind++)
    if (!(shown & kind->data)) json_array_append_new(hidden, json_string(kind->name));
  put(report, "hidden", hidden);
  put(report, "privacy_rules", json_integer(PRIVACY_RULES));
}

#include "coreinspect/base/text.h"
#include "coreinspect/privacy/key_pieces.h"
#include "reporter.h"
#include "withhold.h"

enum { PRIVACY_RULES = 1 };

bool reporter_may_show(Reporter *reporter, PrivateData data) {
  return reporter->options->shown & data;
}

json_t *reporter_text(Reporter *reporter, const char *text) {
  if (!text) return json_null();
  g_autoptr(GString) safe = g_string_new(NULL);
  text_append_escaped(safe, text, strlen(text), 0);
  if (!reporter_may_show(reporter, PRIVATE_HOME)) hide_user_names(safe);
  return json_stringn_nocheck(safe->str, safe->len);
}

json_t *reporter_name(Reporter *reporter, const char *name) {
  if (!name) return json_null();
  json_t *string = g_hash_table_lookup(reporter->names, name);
  if (!string)
    g_hash_table_insert(reporter->names, (void *)name, string = reporter_text(reporter, name));
  return json_incref(string);
}

json_t *reporter_texts(Reporter *reporter, const void *texts, size_t count) {
  json_t *list = json_array();
  for (size_t i = 0; i < count; i++)
    json_array_append_new(list, reporter_text(reporter, ((const char *const *)texts)[i]));
  return list;
}

bool reporter_may_show_number(Reporter *reporter, uint64_t number) {
  return reporter_may_show(reporter, PRIVATE_STRINGS) ||
         !number_may_be_secret(reporter->process, number);
}

json_t *reporter_address(Reporter *reporter, uint64_t address) {
  return reporter_may_show_number(reporter, address) ? json_hex(address) : json_null();
}

const Masker *reporter_masker(Reporter *reporter) {
  if (reporter->masker) return reporter->masker;
  reporter->masker = masker_create(reporter->options->shown);
  if (reporter->process) add_hidden_words(reporter, reporter->masker);
  return reporter->masker;
}

json_t *reporter_finish(Reporter *reporter, json_t *tree) {
  unsigned shown = reporter->options->shown;
  /* Only `--show all`, `print` and `shell` show user names, and they hide nothing. */
  if (shown & PRIVATE_HOME && shown & PRIVATE_MESSAGES) return tree;
  ScreenRules rules = {reporter_masker(reporter), reporter->process,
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

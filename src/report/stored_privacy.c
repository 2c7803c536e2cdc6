/* A stored report may have been made with --show, or before a rule existed. */
#include "coreinspect/privacy/key_pieces.h"
#include "coreinspect/report/stored.h"
#include "reporter.h"
#include "withhold.h"

static unsigned shown_in(const json_t *report) {
  const json_t *hidden = json_object_get(report, "hidden");
  unsigned shown = PRIVATE_ALL;
  for (size_t i = 0; i < json_array_size(hidden); i++)
    for (const PrivateKind *kind = private_kinds; kind->name; kind++)
      if (g_strcmp0(json_string_value(json_array_get(hidden, i)), kind->name) == 0)
        shown &= ~kind->data;
  return shown;
}

static void move_to_masker(json_t *process, const char *key, size_t first, Masker *masker) {
  const json_t *words = json_object_get(process, key);
  for (size_t i = first; i < json_array_size(words); i++) {
    const char *word = json_string_value(json_array_get(words, i));
    if (word) masker_add(masker, word, json_string_value(json_array_get(words, i - 1)));
  }
  json_object_del(process, key);
}

/* The first release gave the message of a caught exception, and guessed it from a member. */
static void drop_unproven_message(json_t *crash) {
  json_t *evidence = json_object_get(crash, "evidence");
  for (size_t i = json_array_size(evidence); i-- > 0;) {
    if (!strstr(text_at(json_array_get(evidence, i), "text"), "is the string that it holds"))
      continue;
    json_array_remove(evidence, i);
    cut_message_off(crash);
  }
  if (g_str_has_prefix(text_at(crash, "summary"), "abort") ||
      (json_object_get(crash, "exception") &&
       strcmp(text_at(crash, "kind"), "uncaught-exception") != 0))
    cut_message_off(crash);
}

static void screen_addresses(json_t *node, bool hides_text) {
  static const char *const keys[] = {"address", "bad_return_address", "pc"};
  for (size_t i = 0; i < json_array_size(node); i++)
    screen_addresses(json_array_get(node, i), hides_text);
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(node, key, value) screen_addresses(value, hides_text);
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
    uint64_t word = g_ascii_strtoull(text_at(node, keys[i]), NULL, 16);
    if (number_is_random(word) || (hides_text && number_reads_as_text(NULL, &word, sizeof word)))
      put(node, keys[i], json_null());
  }
}

void tally_report_withhold(json_t *result, unsigned shown) {
  g_autoptr(Masker) masker = masker_create(shown);
  tree_withhold(result, shown, &(ScreenRules){.masker = masker});
  put_hidden(result, shown);
}

void stored_report_withhold(json_t *report, unsigned shown) {
  if (shown == PRIVATE_ALL) return;
  unsigned had = shown_in(report);
  bool is_old = !json_object_get(report, "privacy_rules");
  shown &= had;
  if (shown == had && !is_old) return;
  g_autoptr(Masker) masker = masker_create(shown);
  json_t *process = json_object_get(report, "process");
  if (!(shown & PRIVATE_ARGS)) move_to_masker(process, "command_line", 1, masker);
  if (!(shown & PRIVATE_ENV)) move_to_masker(process, "environment", 0, masker);
  /* A result of `batch` does not list the values that it showed. */
  if (!process && !is_old && had & ~shown & (PRIVATE_ARGS | PRIVATE_ENV))
    masker_suspect_more(masker);
  size_t i = 0;
  json_t *item = NULL;
  json_array_foreach(json_object_get(report, "threads"), i, item) {
    if (!(shown & PRIVATE_REGISTERS)) json_object_del(item, "registers");
  }
  if (is_old) {
    drop_unproven_message(json_object_get(report, "crash"));
    json_array_foreach(json_object_get(report, "groups"), i, item) drop_unproven_message(item);
  }
  ScreenRules rules = {masker, .is_stored = true, .hides_text = had & ~shown & PRIVATE_STRINGS};
  rules.hides_keys = rules.hides_text || (is_old && !(shown & PRIVATE_STRINGS));
  if (rules.hides_keys) screen_addresses(json_object_get(report, "crash"), rules.hides_text);
  if (rules.hides_keys) screen_addresses(json_object_get(report, "threads"), rules.hides_text);
  if (rules.hides_keys) screen_addresses(json_object_get(report, "outlines"), rules.hides_text);
  tree_withhold(report, shown, &rules);
  put_hidden(report, shown);
}

#include "coreinspect/lang/native/start_words.h"
#include "reporter.h"

/* Programs wipe a password with NULs or with one character, so that `ps` does not show it. */
static bool is_wiped(const char *word) {
  enum { RUN = 4 };
  size_t length = strlen(word);
  return !length || (length >= RUN && strchr("xX*# ", word[length - 1]) &&
                     memcmp(word + length - RUN, word + length - RUN + 1, RUN - 1) == 0);
}

/* Without a masker, the words are only noted as known. */
static void add_new_words(Masker *masker, const GPtrArray *words, GHashTable *known) {
  for (guint i = 0; words && i < words->len; i++) {
    if (!g_hash_table_add(known, words->pdata[i]) || !masker) continue;
    masker_add(masker, words->pdata[i], i ? words->pdata[i - 1] : NULL);
    if (is_wiped(words->pdata[i])) masker_suspect_more(masker);
  }
}

void add_hidden_words(Reporter *reporter, Masker *masker) {
  Masker *for_arguments = reporter_may_show(reporter, PRIVATE_ARGS) ? NULL : masker;
  Masker *for_environment = reporter_may_show(reporter, PRIVATE_ENV) ? NULL : masker;
  if (!for_arguments && !for_environment) return;
  g_auto(StartWords) words = start_words_read(reporter->process);
  g_autoptr(GPtrArray) in_place = start_words_in_place(reporter->process);
  g_autoptr(GPtrArray) set_later = start_words_set_later(reporter->process);
  g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
  g_hash_table_add(known, (void *)process_name(reporter->process));
  g_autofree char *alias = process_alias(reporter->process);
  if (alias) g_hash_table_add(known, alias);
  add_new_words(for_arguments, words.arguments, known);
  add_new_words(for_environment, words.environment, known);
  add_new_words(for_environment, set_later, known);
  add_new_words(masker, in_place, known);
  if (!words.is_read || !in_place) masker_suspect_more(masker);
}

static void put_live_facts(Reporter *reporter, json_t *entry, const Core *core) {
  const LiveFacts *live = &core->live;
  g_autoptr(GDateTime) time = live->time ? g_date_time_new_from_unix_utc(live->time) : NULL;
  if (!time) return;
  g_autofree char *text = g_date_time_format_iso8601(time);
  put(entry, "time", json_string(text));
  put(entry, "resident_bytes", json_integer((json_int_t)MIN(live->resident, INT64_MAX)));
  if (*live->cgroup) put(entry, "cgroup", reporter_text(reporter, live->cgroup));
  if (live->outer_pid != core->pid) put(entry, "outer_pid", json_integer(live->outer_pid));
}

json_t *build_process(Reporter *reporter) {
  const Process *process = reporter->process;
  json_t *entry = json_object();
  put(entry, "pid", json_count_or_null(process->core->pid));
  put(entry, "executable", reporter_text(reporter, process_name(process)));
  g_autofree char *alias = process_alias(process);
  if (alias) put(entry, "started_as", reporter_text(reporter, alias));
  put(entry, "arch", json_string(process->arch->name));
  put(entry, "thread_count", json_integer(process->core->threads->len));
  put(entry, "core_complete", json_boolean(process->core->size >= process->core->expected_size));
  if (process->core->is_shrunk) put(entry, "core_shrunk", json_true());
  put_live_facts(reporter, entry, process->core);
  if (!reporter_may_show(reporter, PRIVATE_ARGS | PRIVATE_ENV)) return entry;
  g_auto(StartWords) words = start_words_read(process);
  if (reporter_may_show(reporter, PRIVATE_ARGS))
    put(entry, "command_line",
        reporter_texts(reporter, words.arguments->pdata, words.arguments->len));
  if (reporter_may_show(reporter, PRIVATE_ENV) && words.is_read)
    put(entry, "environment",
        reporter_texts(reporter, words.environment->pdata, words.environment->len));
  return entry;
}

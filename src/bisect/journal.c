#include "journal.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "coreinspect/base/error.h"

struct Journal {
  pthread_mutex_t lock;
  char *path;
  FILE *file;
  GHashTable *builds;   /* by limit */
  GHashTable *outcomes; /* by build; NULL while it runs */
};

static void outcome_destroy(void *outcome) {
  if (outcome) outcome_clear(outcome);
  g_free(outcome);
}

static void set_outcome(Journal *journal, const char *build, Outcome outcome) {
  g_hash_table_insert(journal->outcomes, g_strdup(build), g_memdup2(&outcome, sizeof outcome));
}

/* The line that an interruption cut short is no JSON, and is passed over. */
static void replay(Journal *journal, const char *line) {
  json_t *entry = json_loads(line, 0, NULL);
  const char *build = NULL;
  int limit = 0;
  int ending = 0;
  int code = 0;
  if (json_unpack(entry, "{si ss}", "limit", &limit, "build", &build) == 0)
    g_hash_table_insert(journal->builds, GINT_TO_POINTER(limit), g_strdup(build));
  else if (json_unpack(entry, "{ss si si}", "build", &build, "ending", &ending, "code", &code) ==
               0 &&
           ending >= 0 && ending <= RUN_NOT_BUILT)
    set_outcome(journal, build,
                (Outcome){ending, code, json_incref(json_object_get(entry, "findings"))});
  json_decref(entry);
}

Journal *journal_open(const char *path, const char *identity, GError **error) {
  Journal *journal = g_new0(Journal, 1);
  pthread_mutex_init(&journal->lock, NULL);
  journal->path = g_strdup(path);
  journal->builds = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  journal->outcomes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, outcome_destroy);
  if (!path) return journal;
  g_autofree char *text = NULL;
  bool is_resumed =
      g_file_get_contents(path, &text, NULL, NULL) && g_str_has_prefix(text, identity);
  for (char *rest = text, *line; is_resumed && (line = strsep(&rest, "\n"));) replay(journal, line);
  /* A new journal must not have the mode of an old one. */
  if (!is_resumed) remove(path);
  journal->file = fopen(path, is_resumed ? "ae" : "we");
  if (journal->file && fprintf(journal->file, "%s\n", is_resumed ? "" : identity) > 0)
    return journal;
  (void)fail(error, "cannot write to %s: %s", path, g_strerror(errno));
  journal_close(journal);
  return NULL;
}

void journal_close(Journal *journal) {
  if (journal->file) fclose(journal->file);
  g_hash_table_unref(journal->builds);
  g_hash_table_unref(journal->outcomes);
  g_free(journal->path);
  g_free(journal);
}

static bool append_and_unlock(Journal *journal, json_t *entry, GError **error) {
  bool is_written =
      !journal->file || (json_dumpf(entry, journal->file, JSON_COMPACT) == 0 &&
                         fputc('\n', journal->file) != EOF && fflush(journal->file) == 0);
  if (!is_written) (void)fail(error, "cannot write to %s: %s", journal->path, g_strerror(errno));
  json_decref(entry);
  pthread_mutex_unlock(&journal->lock);
  return is_written;
}

bool journal_add_build(Journal *journal, unsigned limit, const char *build, bool *is_new,
                       GError **error) {
  pthread_mutex_lock(&journal->lock);
  g_hash_table_insert(journal->builds, GUINT_TO_POINTER(limit), g_strdup(build));
  *is_new = !g_hash_table_contains(journal->outcomes, build);
  if (*is_new) g_hash_table_insert(journal->outcomes, g_strdup(build), NULL);
  return append_and_unlock(journal, json_pack("{si ss}", "limit", limit, "build", build), error);
}

bool journal_add_outcome(Journal *journal, const char *build, Outcome *outcome, GError **error) {
  pthread_mutex_lock(&journal->lock);
  json_t *findings = g_steal_pointer(&outcome->findings);
  set_outcome(journal, build, (Outcome){outcome->ending, outcome->code, findings});
  return append_and_unlock(journal,
                           json_pack("{ss si si sO*}", "build", build, "ending", outcome->ending,
                                     "code", outcome->code, "findings", findings),
                           error);
}

const Outcome *journal_outcome(Journal *journal, unsigned limit) {
  pthread_mutex_lock(&journal->lock);
  const char *build = g_hash_table_lookup(journal->builds, GUINT_TO_POINTER(limit));
  const Outcome *outcome = build ? g_hash_table_lookup(journal->outcomes, build) : NULL;
  pthread_mutex_unlock(&journal->lock);
  return outcome;
}

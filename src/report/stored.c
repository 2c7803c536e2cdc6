#include "coreinspect/report/stored.h"

#include <errno.h>

#include "coreinspect/base/error.h"
#include "coreinspect/base/text.h"
#include "reporter.h"

enum { MOST_FAILURES_LISTED = 100 };

/* json_loadf would take the stream's lock for every character. */
static size_t read_chunk(void *buffer, size_t size, void *file) {
  return fread(buffer, 1, size, file);
}

json_t *stored_report_load(const char *path, GError **error) {
  FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
  if (!file) {
    (void)fail(error, "cannot open %s: %s", path, g_strerror(errno));
    return NULL;
  }
  int first = getc_unlocked(file);
  if (first != 0xef || getc_unlocked(file) != 0xbb || getc_unlocked(file) != 0xbf)
    ungetc(first, file);
  json_error_t mistake;
  g_autoptr(json_t) report = json_load_callback(read_chunk, file, 0, &mistake);
  if (file != stdin) fclose(file);
  const json_t *format = json_object_get(report, "format");
  if (!report)
    (void)fail(error, "%s is not a JSON report: line %d, column %d: %s", path, mistake.line,
               mistake.column, mistake.text);
  else if (!json_is_integer(format) || (!json_is_object(json_object_get(report, "crash")) &&
                                        !json_is_array(json_object_get(report, "groups"))))
    (void)fail(error, "%s is JSON, but not a crash report", path);
  else if (json_integer_value(format) != REPORT_FORMAT)
    (void)fail(error, "%s has format %" JSON_INTEGER_FORMAT ", which needs a later coreinspect",
               path, json_integer_value(format));
  else
    return g_steal_pointer(&report);
  return NULL;
}

struct Tally {
  json_t *groups; /* by signature */
  json_t *failures;
  json_int_t failure_count;
};

Tally *tally_create(void) {
  return g_memdup2(&(Tally){json_object(), json_array(), 0}, sizeof(Tally));
}

void tally_destroy(Tally *tally) {
  json_decref(tally->groups);
  json_decref(tally->failures);
  g_free(tally);
}

static json_t *printable(const char *text) {
  g_autofree char *safe = text_escape(text);
  return json_string(safe);
}

/* The kernel writes the first thread's stack after all else, so a core that has it whole has all
 * that a signature is made of. */
const char *tally_objection(const json_t *report) {
  const json_t *process = json_object_get(report, "process");
  if (!json_is_false(json_object_get(process, "core_complete"))) return NULL;
  const json_t *thread = json_array_get(json_object_get(report, "threads"), 0);
  const json_t *frames = json_object_get(thread, "frames");
  const json_t *outermost = json_array_get(frames, json_array_size(frames) - 1);
  const json_t *pid = json_object_get(process, "pid");
  bool is_sound = json_equal(json_object_get(json_object_get(report, "crash"), "tid"), pid) &&
                  json_equal(json_object_get(thread, "tid"), pid) &&
                  strcmp(text_at(thread, "end"), "outermost") == 0 &&
                  strcmp(text_at(outermost, "module"), text_at(process, "executable")) == 0;
  return is_sound ? NULL : "the core is truncated, and too much is missing to sign the crash";
}

json_t *tally_digest(const json_t *report, const char *path) {
  if (json_object_get(report, "groups")) return json_incref(json_object_get(report, "groups"));
  const json_t *crash = json_object_get(report, "crash");
  const json_t *signature = json_object_get(report, "signature");
  return json_pack("[{sO? si sO? sO? sO? sO? so}]", "signature", json_object_get(signature, "id"),
                   "count", 1, "kind", json_object_get(crash, "kind"), "frames",
                   json_object_get(signature, "frames"), "executable",
                   json_object_get(json_object_get(report, "process"), "executable"), "summary",
                   json_object_get(crash, "summary"), "example", printable(path));
}

static json_int_t count_of(const json_t *group) {
  return CLAMP(json_integer_value(json_object_get(group, "count")), 0, INT32_MAX);
}

/* The first by name, whatever order the workers finish in. A crash that is only counted has none.
 */
static bool is_better_example(const char *path, const char *other) {
  return *path && (!*other || strcmp(path, other) < 0);
}

bool tally_has_room_for(const Tally *tally, const json_t *digest, size_t most) {
  const char *signature = text_at(json_array_get(digest, 0), "signature");
  return *signature &&
         (json_object_get(tally->groups, signature) || json_object_size(tally->groups) < most);
}

void tally_add(Tally *tally, const json_t *digest) {
  for (size_t i = 0; i < json_array_size(digest); i++) {
    const json_t *added = json_array_get(digest, i);
    const char *signature = text_at(added, "signature");
    if (!*signature) {
      tally_add_failure(tally, text_at(added, "example"), "the report has no signature");
      continue;
    }
    json_t *group = json_object_get(tally->groups, signature);
    json_int_t count = count_of(group) + count_of(added);
    if (!group || is_better_example(text_at(added, "example"), text_at(group, "example")))
      json_object_set_new(tally->groups, signature, group = json_deep_copy(added));
    put(group, "count", json_integer(count));
  }
}

void tally_add_failure(Tally *tally, const char *path, const char *reason) {
  json_t *failure = json_pack("{so so}", "path", printable(path), "reason", printable(reason));
  size_t at = json_array_size(tally->failures);
  while (at && strcmp(text_at(json_array_get(tally->failures, at - 1), "path"),
                      text_at(failure, "path")) > 0)
    at--;
  json_array_insert_new(tally->failures, at, failure);
  json_array_remove(tally->failures, MOST_FAILURES_LISTED);
  tally->failure_count++;
}

static int compare_groups(const void *a, const void *b) {
  const json_t *left = *(json_t *const *)a;
  const json_t *right = *(json_t *const *)b;
  if (count_of(left) != count_of(right)) return count_of(left) < count_of(right) ? 1 : -1;
  return strcmp(text_at(left, "signature"), text_at(right, "signature"));
}

json_t *tally_report(const Tally *tally) {
  g_autoptr(GPtrArray) sorted = g_ptr_array_new();
  json_int_t total = 0;
  const char *signature = NULL;
  json_t *group = NULL;
  json_object_foreach(tally->groups, signature, group) {
    g_ptr_array_add(sorted, group);
    total += count_of(group);
  }
  g_ptr_array_sort(sorted, compare_groups);
  json_t *groups = json_array();
  for (guint i = 0; i < sorted->len; i++) json_array_append(groups, sorted->pdata[i]);
  return json_pack("{si sI so sI sO}", "format", REPORT_FORMAT, "count", total, "groups", groups,
                   "failed", tally->failure_count, "failures", tally->failures);
}

bool stored_report_is_complete(const json_t *report) {
  const json_t *warnings = json_object_get(report, "warnings");
  for (size_t i = 0; i < json_array_size(warnings); i++)
    if (warning_means_incomplete(text_at(json_array_get(warnings, i), "code"))) return false;
  return true;
}

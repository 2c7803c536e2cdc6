/* What glibc said as it aborted: for assert, malloc and its other checks. */
#include "coreinspect/lang/native/last_words.h"
#include "rules.h"

static bool read_assertion(Diagnosis *diag, const char *message) {
  g_autoptr(GRegex) pattern =
      g_regex_new("^(?:[^:]*: )?(.+?):(\\d+): (?:.*?: )?Assertion `(.*)' failed",
                  G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(pattern, message, 0, &match)) return false;
  g_autofree char *line = g_match_info_fetch(match, 2);
  Cause *cause = diag->cause;
  cause->file = g_match_info_fetch(match, 1);
  cause->line = g_ascii_strtoull(line, NULL, 10);
  cause->identity = g_match_info_fetch(match, 3);
  cause->message = g_strdup_printf("Assertion `%s' failed", cause->identity);
  if (strcmp(cause->file, "malloc.c") == 0 &&
      (is_called_by_runtime(diag, "alloc") || is_called_by_runtime(diag, "free")))
    return conclude(diag, CAUSE_HEAP_CORRUPTION, "heap corruption");
  return conclude(diag, CAUSE_ASSERTION, "assertion failed");
}

bool read_glibc_message(Diagnosis *diag) {
  static const char *const of_malloc[] = {"malloc",       "free(",           "realloc(",
                                          "double free",  "corrupted ",      "munmap_chunk",
                                          "mremap_chunk", "invalid fastbin", "tcache"};
  g_autofree char *message = glibc_abort_message(diag->inspector);
  if (!message) return false;
  g_string_append(diag->cause->detail, ": glibc stopped the program");
  if (read_assertion(diag, message)) return true;
  diag->cause->message = g_strdup(g_strchomp(message));
  if (strstr(message, "stack smashing detected")) {
    add_evidence(
        diag,
        "the function's stack canary was overwritten, by an overrun of one of its local arrays");
    return conclude(diag, CAUSE_STACK_CORRUPTION, "smashed stack canary");
  }
  for (size_t i = 0; i < G_N_ELEMENTS(of_malloc); i++) {
    if (!strstr(message, of_malloc[i])) continue;
    add_inference(diag, "the allocator noticed it here; the damage may have been done earlier");
    return conclude(diag, CAUSE_HEAP_CORRUPTION, "heap corruption");
  }
  if (strstr(message, "ssertion")) return conclude(diag, CAUSE_ASSERTION, "assertion failed");
  return conclude(
      diag, CAUSE_ABORT,
      strstr(message, "*** ") ? "_FORTIFY_SOURCE check failed" : "fatal error in the C library");
}

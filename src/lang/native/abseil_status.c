/* A status is one word: a code above two flags, or else a pointer to a count of references, the
 * code and a std::string. Releases differ in which of the two has the low bit set. */
#include "coreinspect/lang/native/last_words.h"

enum { FLAG_BITS = 2, CODE = 4, MESSAGE = 8, LONGEST_MESSAGE = 4096 };

static const char *const codes[] = {
    NULL,        "CANCELLED",      "UNKNOWN",           "INVALID_ARGUMENT",   "DEADLINE_EXCEEDED",
    "NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION",
    "ABORTED",   "OUT_OF_RANGE",   "UNIMPLEMENTED",     "INTERNAL",           "UNAVAILABLE",
    "DATA_LOSS", "UNAUTHENTICATED"};

char *abseil_status_text(const Process *process, uint64_t address, size_t *message_start) {
  uint64_t status = process_word_or_zero(process, address);
  if (status >> FLAG_BITS < G_N_ELEMENTS(codes)) return g_strdup(codes[status >> FLAG_BITS]);
  uint64_t record = status & ~(uint64_t)1;
  uint64_t code = process_uint_or_zero(process, record + CODE, sizeof(int32_t));
  uint64_t string[2];
  if (!code || code >= G_N_ELEMENTS(codes) ||
      !process_uint_or_zero(process, record, sizeof(int32_t)) ||
      process_read_words(process, record + MESSAGE, string, G_N_ELEMENTS(string)))
    return NULL;
  g_autoptr(GString) message = g_string_new(NULL);
  Absence absence = process_read_string(process, string[0], LONGEST_MESSAGE, message);
  if ((absence && absence != ABSENT_OVER_BUDGET) || message->len != MIN(string[1], LONGEST_MESSAGE))
    return NULL;
  if (!message->len) return g_strdup(codes[code]);
  *message_start = strlen(codes[code]) + strlen(": ");
  return g_strconcat(codes[code], ": ", message->str, NULL);
}

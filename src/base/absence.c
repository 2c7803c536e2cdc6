#include "coreinspect/base/absence.h"

const char *absence_code(Absence absence) {
  static const char *const codes[] = {
      [PRESENT] = "present",
      [ABSENT_OPTIMIZED_OUT] = "optimized-out",
      [ABSENT_NOT_SAVED] = "not-saved",
      [ABSENT_NOT_DUMPED] = "not-dumped",
      [ABSENT_TRUNCATED] = "truncated",
      [ABSENT_LEFT_OUT] = "left-out",
      [ABSENT_UNMAPPED] = "unmapped",
      [ABSENT_NULL_POINTER] = "null-pointer",
      [ABSENT_NO_DEBUG_INFO] = "no-debug-info",
      [ABSENT_FILE_MISSING] = "file-missing",
      [ABSENT_WRONG_BUILD] = "wrong-build",
      [ABSENT_NOT_ALLOCATED] = "not-allocated",
      [ABSENT_NOT_INITIALIZED] = "not-initialized",
      [ABSENT_EMPTY] = "empty",
      [ABSENT_CORRUPT] = "corrupt",
      [ABSENT_NOT_RECOGNISED] = "not-recognised",
      [ABSENT_OVER_BUDGET] = "over-budget",
      [ABSENT_UNSUPPORTED] = "unsupported",
      [ABSENT_INVALID] = "invalid",
  };
  return codes[absence];
}

char *absence_text(const char *code) {
  return g_strdelimit(g_strconcat("<", code, ">", NULL), "-", ' ');
}

GString *absence_append(GString *out, Absence absence) {
  g_autofree char *text = absence ? absence_text(absence_code(absence)) : NULL;
  return text ? g_string_append(out, text) : out;
}

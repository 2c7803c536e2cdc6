#pragma once

#include <stdbool.h>

/* Each kind, its code in reports, and whether the result is incomplete for it. */
#define WARNING_KINDS(X)                               \
  X(CORE_TRUNCATED, "core-truncated", true)            \
  X(MODULE_MISSING, "module-missing", true)            \
  X(MODULE_MISMATCH, "module-mismatch", true)          \
  X(FILE_DAMAGED, "file-damaged", true)                \
  X(DEBUGINFOD_FAILED, "debuginfod-failed", true)      \
  X(LIMIT_REACHED, "limit-reached", true)              \
  X(ANALYSIS_CRASHED, "analysis-crashed", true)        \
  X(CORE_SHRUNK, "core-shrunk", false)                 \
  X(THREAD_NOT_STOPPED, "thread-not-stopped", false)   \
  X(DEBUG_INFO_UNUSABLE, "debug-info-unusable", false) \
  X(SOURCE_MISMATCH, "source-mismatch", false)         \
  X(PROFILE_UNRESOLVED, "profile-unresolved", false)   \
  X(RUNTIME_NOT_READ, "runtime-not-read", false)       \
  X(STOP_ELSEWHERE, "stop-elsewhere", false)

#define WARNING_CONSTANT(kind, code, is_incomplete) WARNING_##kind,
typedef enum { WARNING_KINDS(WARNING_CONSTANT) } WarningKind;

typedef struct {
  WarningKind kind;
  char *message;
} Warning;

const char *warning_code(WarningKind kind);
/* By its code, which is all that a stored report has. */
bool warning_means_incomplete(const char *code);

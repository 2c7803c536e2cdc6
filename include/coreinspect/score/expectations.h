/* Annotations checked against one stop, with Dexter's penalties. */
#pragma once

#include "coreinspect/score/annotations.h"
#include "coreinspect/value/value.h"

typedef enum {
  CHECK_MET,
  CHECK_SKIPPED,
  CHECK_OPTIMIZED_OUT,
  CHECK_UNREADABLE,
  CHECK_NOT_EVALUATED,
  CHECK_NOT_SEEN,
  CHECK_WRONG,
  CHECK_STATE_DIFFERS,
  CHECK_REACHED,
} CheckResult;

typedef struct {
  CheckResult result;
  unsigned penalty, maximum;
  char *detail; /* what went wrong, without any value from the core; may be NULL */
  bool has_value;
  Value value; /* what was found in place of the expected one */
} Check;

Check annotation_check(const Annotation *annotation, Inspector *inspector, Position stop);

static inline void check_clear(Check *check) { g_free(check->detail); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Check, check_clear)

/* The stable name used in reports, such as "wrong-value". */
const char *check_result_name(CheckResult result);

/* Files go by their last component, since a build records other folders than the user sees. */
bool frame_is_in_file(const SourceFrame *frame, const char *path);

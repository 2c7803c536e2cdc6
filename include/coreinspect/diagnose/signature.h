/* What groups the cores of one bug. Any change to what goes into it needs a new version. */
#pragma once

#include "coreinspect/diagnose/cause.h"

typedef struct {
  char *id;          /* "v2:" and 16 hexadecimal digits */
  GPtrArray *frames; /* the names that went into it */
} Signature;

Signature signature_compute(const Facts *facts, const Cause *cause);
void signature_clear(Signature *signature);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Signature, signature_clear)

/* A frame's name as every build would have it: no template arguments and no closure numbers. NULL
 * for code outside all modules. The caller frees it. */
char *signature_frame_name(LogicalFrame frame);
/* That name with the file and line, where they are known. NULL for a frame with no `source` too. */
char *signature_frame_place(LogicalFrame frame);

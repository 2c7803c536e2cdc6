#pragma once

#include "options.h"

typedef enum { EXIT_COMPLETE, EXIT_NO_RESULT, EXIT_USAGE, EXIT_INCOMPLETE } ExitStatus;

/* Each sets `error` when it returns EXIT_NO_RESULT. */
ExitStatus command_report(const Options *options, GError **error);
ExitStatus command_modules(const Options *options, GError **error);

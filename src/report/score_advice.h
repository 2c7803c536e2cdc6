#pragma once

#include "coreinspect/score/debuggability.h"
#include "reporter.h"

/* What lowers the score, by module and reason, the costliest first, each with its remedy. */
json_t *build_losses(Reporter *reporter, const Debuggability *debuggability);

#pragma once

#include "builder.h"
#include "coreinspect/score/debuggability.h"

/* What lowers the score, by module and reason, the costliest first, each with its remedy. */
json_t *build_losses(Builder *builder, const Debuggability *debuggability);

#pragma once

#include "state.h"

/* Marks the sites that a folded report is not likely to show. The stacks are not yet described. */
void sketches_choose(const Analysis *analysis, const GPtrArray *stacks);

/* False if the report would show a sketch, or a frame whose number depends on one. */
bool sketches_suffice(Analysis *analysis);

#pragma once

#include "coreinspect/analysis/analysis.h"
#include "coreinspect/heap/reach.h"

Heap *analysis_heap(Analysis *analysis);

/* Where a pointer, a smart pointer or a number leads, or else where the value itself is; or 0. */
uint64_t analysis_address_of(Analysis *analysis, Value value);

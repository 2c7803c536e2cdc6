/* Who holds a value. */
#pragma once

#include "coreinspect/value/value.h"

/* True if `candidate` is `wanted`, points to it or contains it. The way to it is appended to
 * `path`, as in ".jobs[2]". A search that a budget cuts short is noted by inspector_note_gap. */
bool value_holds(Inspector *inspector, Value candidate, Value wanted, GString *path);

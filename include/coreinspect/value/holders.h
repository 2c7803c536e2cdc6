/* Who holds a value. */
#pragma once

#include "coreinspect/value/value.h"

/* True if `candidate` is `wanted`, points to it or contains it, a few levels deep. The way to it is
 * appended to `path`, as in ".jobs[2]". */
bool value_holds(Inspector *inspector, Value candidate, Value wanted, GString *path);

/* Opens the core once for all the children that will look at it: a pipe can be read only once. */
#pragma once

#include "child.h"

/* Sets `options->core`. Reading and unpacking are done by a child with these limits. */
bool core_input_open(Options *options, Child limits, GError **error);

/* Runs the analysis of a core in a child, under the limits of time and memory. */
#pragma once

#include "child.h"
#include "commands.h"

/* If the child that makes a report dies or overruns, another makes do without DWARF, and then one
 * without libdw at all. */
ExitStatus run_contained(CoreCommand on_core, Options *options, GError **error);

/* Sets the options for another try, with less trust, and returns the limits for it. */
Child limits_with_less(Options *options, DebugUse debug_use);

/* Waits for a child whose result is out. Filling the cache reads debug info that the analysis did
 * not, so it has limits too. Returns the child's exit status, or `status` if it has none. */
ExitStatus await_end(Child *child, const Options *options, ExitStatus status);

/* Prints an error, and returns the status that goes with it. */
ExitStatus complain(const GError *error);

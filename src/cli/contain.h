/* Runs the analysis of a core in a child, under the limits of time and memory. */
#pragma once

#include "child.h"
#include "commands.h"

/* If the child that makes a report dies or overruns, another makes do without DWARF, and then one
 * without libdw at all. */
ExitStatus run_contained(CoreCommand on_core, Options *options, GError **error);

/* Stops a child that has failed, and sets it and the options up for a try with less debug info.
 * False, with the first failure as the error, if that is not wanted or nothing is left to drop. */
bool prepare_next_try(Options *options, Child *child, bool is_wanted, GError **error);
Child limits_of_try(const Options *options);

/* Waits for a child whose result is out. Filling the cache reads debug info that the analysis did
 * not, so it has limits too. Returns the child's exit status, or `status` if it has none. */
ExitStatus await_end(Child *child, const Options *options, ExitStatus status);

/* Prints an error, and returns the status that goes with it. */
ExitStatus complain(const GError *error);

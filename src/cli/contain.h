/* Runs the analysis of a core in a child, under the limits of time and memory. */
#pragma once

#include "commands.h"

/* If the child that makes a report dies or overruns, another makes do without DWARF, and then one
 * without libdw at all. */
ExitStatus run_contained(Analysis analysis, Options *options, GError **error);

/* Prints an error, and returns the status that goes with it. */
ExitStatus complain(const GError *error);

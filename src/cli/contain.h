/* Runs the analysis of a core in a child, under the limits of time and memory. */
#pragma once

#include "commands.h"

typedef ExitStatus (*CommandFunction)(const Options *options, GError **error);

/* If the child dies or overruns and `tries_with_less` is set, another makes do without DWARF, and
 * then one without libdw at all. */
ExitStatus run_contained(CommandFunction run, Options *options, bool tries_with_less,
                         GError **error);

/* Prints an error, and returns the status that goes with it. */
ExitStatus complain(const GError *error);

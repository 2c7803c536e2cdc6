#pragma once

#include <glib.h>
#include <stdbool.h>

/* `slot` is below the number of jobs, and no two calls that overlap have the same. */
typedef bool (*Step)(void *data, unsigned index, unsigned slot, GError **error);

/* Calls `step` for each index below `count`, in order, until one fails. */
bool parallel_for(unsigned count, unsigned jobs, Step step, void *data, GError **error);

/* Failures that leave no result. A message names the cause and, where it can, the remedy. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define COREINSPECT_ERROR g_quark_from_static_string("coreinspect-error")

typedef enum { ERROR_INPUT, ERROR_USAGE, ERROR_DAMAGED } ErrorCode;

/* Both set `error` and return false. */
#define fail(error, ...) (g_set_error(error, COREINSPECT_ERROR, ERROR_INPUT, __VA_ARGS__), false)
#define fail_usage(error, ...) \
  (g_set_error(error, COREINSPECT_ERROR, ERROR_USAGE, __VA_ARGS__), false)

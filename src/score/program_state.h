/* The dictionary that DexExpectProgramState takes. */
#pragma once

#include <glib.h>
#include <jansson.h>

/* Checks it, and gives its frames in the form that Annotation describes. */
json_t *program_state_read(json_t *state, GError **error);

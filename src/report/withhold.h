#pragma once

#include <jansson.h>

#include "coreinspect/privacy/value_screen.h"

/* Applies the privacy rules to a finished tree. `shown` is a set of PrivateData. */
void tree_withhold(json_t *tree, unsigned shown, const ScreenRules *rules);

/* Of a crash, or of a group of `batch`. */
void cut_message_off(json_t *crash);

#pragma once

#include <jansson.h>

#include "value_screen.h"

/* Applies the privacy rules to a finished tree. `shown` is a set of PrivateData. */
void tree_withhold(json_t *tree, unsigned shown, const ScreenRules *rules);

#pragma once

#include "die.h"

/* The root of the split unit that a skeleton stands for. No entry if it is no skeleton, or if the
 * unit cannot be had, which is noted as the module's problem. */
Die split_unit_open(Die *skeleton);

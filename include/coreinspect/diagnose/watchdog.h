/* Whether a hang could be the reason for a core. */
#pragma once

#include "coreinspect/value/value.h"

/* False if the thread that took the signal died of its own work, whatever the others do. It unwinds
 * no other thread, and after a plain fault not even that one. */
bool core_may_be_of_hang(Inspector *inspector, unsigned jobs);

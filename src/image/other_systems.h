/* The system other than Linux that a core comes from, by its EI_OSABI or its notes; or NULL. */
#pragma once

#include "coreinspect/base/cursor.h"

const char *other_system_by_abi(uint8_t abi);
const char *other_system_by_notes(Bytes notes);

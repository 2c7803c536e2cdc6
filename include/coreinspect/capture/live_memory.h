#pragma once

#include "coreinspect/capture/live_process.h"

/* The core that starts with `head` and has this size, but whose memory is copied from the process,
 * a page at a time and once. It takes over `head`, and `live` must outlive it. */
Core *live_core_open(const LiveProcess *live, GString *head, uint64_t size, GError **error);

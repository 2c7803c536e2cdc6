/* What a function's code shows of the locks that it holds. */
#pragma once

#include "coreinspect/value/value.h"

/* The code does not say which lock a call is for, so a release may be that of another. */
typedef enum { RELEASES_COUNT, RELEASES_IGNORED } Releases;

/* True if a call that takes a lock may have run before the frame's own instruction. */
bool frame_has_locked(Inspector *inspector, const Frame *frame, Releases releases);

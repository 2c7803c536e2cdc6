/* What call-site records prove: the tail calls between two frames, and the values that a function
 * was called with. */
#pragma once

#include "coreinspect/debuginfo/location.h"

typedef struct CallSite CallSite;

enum { MAX_TAIL_CALLS = 32 };

typedef struct {
  unsigned count;
  const CallSite *calls[MAX_TAIL_CALLS]; /* innermost first */
} TailCalls;

/* The record of the call that the frame at `site` is in, or NULL. */
const CallSite *call_site_at(const Site *site, uint64_t pc, bool is_tail_call);

/* The pc of a frame that is in this call, and an address inside the call instruction. */
uint64_t call_site_pc(const CallSite *call);
uint64_t call_site_address(const CallSite *call);

/* True if where the call went depends on the frame that made it. */
bool call_site_is_indirect(const CallSite *call);

/* True if the call is known to have entered the function of `callee` directly. `caller` is the
 * frame that made it, for a call through a pointer. */
bool call_site_enters(const CallSite *call, const FrameContext *caller, const Site *callee);

/* The tail calls that every possible way from `call` to `callee` goes through. */
void call_site_find_tail_calls(const CallSite *call, const FrameContext *caller, const Site *callee,
                               TailCalls *found);

/* False only if the function of `site` cannot have been entered again by tail calls of its own. */
bool function_may_reenter(const Site *site);

Absence call_site_argument(const CallSite *call, EntryKey key, const FrameContext *caller,
                           WideWord *value);

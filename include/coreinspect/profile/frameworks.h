/* The profiles that apply to one process. While this exists, their [type] blocks say how values
 * read, everywhere. */
#pragma once

#include "coreinspect/lang/frames.h"
#include "coreinspect/lang/section.h"
#include "coreinspect/profile/detection.h"
#include "coreinspect/profile/profile.h"

typedef struct Frameworks Frameworks;

/* `profiles` must outlive the result. */
Frameworks *frameworks_create(Inspector *inspector, const GPtrArray *profiles,
                              const Detection *detection);
void frameworks_destroy(Frameworks *frameworks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Frameworks, frameworks_destroy)

/* Appends to `sections` those that have something to say, and to `problems` one message for each
 * profile that the user named in vain, or that applies but resolves nothing. */
void frameworks_run(Frameworks *frameworks, const GPtrArray *stacks, const FormatOptions *format,
                    GPtrArray *sections, GPtrArray *problems);

/* What the first profile with `last-words` gives, or NULL. The caller frees it. */
char *frameworks_last_words(void *frameworks, Position position);

/* What the diagnosis has found, for profiles to build on. */
typedef struct {
  const char *kind, *what, *access; /* the second is line one without its place */
  bool has_address;
  uint64_t address;
  Position blamed;
  const Stack *served; /* the thread that the crashed one was working for, or NULL */
} Incident;

/* The caller frees both; the second may be NULL. */
typedef struct {
  char *line, *signature;
} Explanation;

/* Notes the incident. True if a [cause] block has better words for it. */
bool frameworks_explain(Frameworks *frameworks, const Incident *incident,
                        const FormatOptions *format, Explanation *explanation);

/* True if a profile says that this frame is never to blame. */
bool frameworks_skip_frame(const void *frameworks, LogicalFrame frame);
/* The same, or the block that has explained the crash says that it is not the user's call. */
bool frameworks_pass_over(const void *frameworks, LogicalFrame frame);

/* True if one of them has a [frames] block with `fold`. */
bool frameworks_explain_frames(const Frameworks *frameworks);
bool frameworks_have_module(const Frameworks *frameworks, const Module *module);

/* Gives the evaluation the definitions and layouts of the first of the user's profiles. */
void frameworks_lend(Frameworks *frameworks, Evaluation *evaluation);

#pragma once

#include "coreinspect/analysis/heap.h"
#include "coreinspect/analysis/outlines.h"
#include "coreinspect/profile/frameworks.h"

/* What has not been asked for yet is NULL. */
struct Analysis {
  const AnalysisOptions *options;
  ThreadScope scope;
  bool is_brief, may_sketch; /* see analysis_make_brief */
  guint chosen;              /* the index of the chosen thread, or 0 */
  Process *process;
  DebugInfo *info;
  SourceTree *sources;
  Facts facts;
  Frameworks *frameworks;
  GPtrArray *runtimes;
  GHashTable *modules_on_stack;
  Heap *heap;
  Cause *cause;
  Signature signature;
  GArray *listed_threads;
  Outlines *outlines;
  GPtrArray *sections;
  GPtrArray *explaining_sections; /* those of them that stand for frames; never NULL */
  GArray *warnings; /* but for those about the inputs, which may grow with any question */
};

/* Lets a [cause] block put the cause into its framework's words. */
void explain_by_profiles(Analysis *analysis);

/* Names each language runtime that is on a stack, and whose own frames are not read. */
void warn_of_unread_runtimes(Analysis *analysis);

GArray *warnings_create(void);
void outlines_destroy(Outlines *outlines);
const Language *const *analysis_languages(const Analysis *analysis);

static inline bool analysis_wants_thread(const Analysis *analysis, int32_t id) {
  return !analysis->options->only_thread || id == analysis->options->only_thread;
}

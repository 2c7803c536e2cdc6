#pragma once

#include "coreinspect/lang/language.h"
#include "runtime.h"

/* Goroutines with the same state, stack and creator. */
typedef struct {
  uint64_t count;
  GArray *ids; /* of the first few */
  char *state;
  SourceFrame creator; /* its function is NULL for the main goroutine */
  bool is_runtimes;    /* it does the runtime's own work */
  uint64_t channel;    /* that all of them wait for, or 0 */
  const Stack *stack;  /* of the first; NULL if it has none that can be read */
  bool is_on_thread;   /* then that is the thread's */
  Thread task;
  FoundBy found_by;
} GoGroup;

typedef struct {
  GoTable *table;
  DebugInfo *info;
  const GPtrArray *stacks;
  GPtrArray *groups; /* the program's first, and larger ones first */
  uint64_t count;
  Absence absence; /* why some goroutines are missing */
} Go;

static inline uint64_t go_group_id(const GoGroup *group) {
  return g_array_index(group->ids, uint64_t, 0);
}

/* goroutines.c */
void go_find_goroutines(Go *go);
/* The one that a thread runs, or 0. */
uint64_t go_goroutine_on(const Go *go, const Stack *stack);
/* The frame that says best where a group is, or NULL. */
const SourceFrame *go_group_place(const GoGroup *group);

/* sections.c */
void go_add_sections(void *state, const SectionRequest *request, GPtrArray *sections);
/* The caller frees it. */
char *go_group_state(const GoGroup *group);

/* ending.c */
bool go_find_ending(void *state, const GArray *threads, RuntimeEnding *ending);

/* Builds the program at a limit, runs it and has its core inspected. */
#pragma once

#include "coreinspect/bisect/bisect.h"
#include "journal.h"

typedef struct {
  char *path;
  char *digest; /* NULL if it did not compile */
} Object;

struct Trials {
  const BisectOptions *options;
  char *work; /* a folder with one of its own, a slot, for each job */
  int lock;
  char *compiler;
  GArray *passes;
  Object *unoptimized, *optimized; /* of each source */
  Journal *journal;
};

/* Checks the compiler, and builds each source with no passes and with all. */
Trials *trials_open(const BisectOptions *options, GError **error);
void trials_close(Trials *trials, bool keeps_work);

/* Puts the limit into the journal, running the program only if it differs from all built so far.
 * The outcome is there once every job that is under way has returned. */
bool trials_try(Trials *trials, unsigned limit, unsigned slot, GError **error);

/* Runs the limit `options->runs` times, whatever the journal has, and fails unless they all agree.
 * With a `suffix`, the program and its core are kept under that. */
bool trials_confirm(Trials *trials, unsigned limit, const char *suffix, GError **error);

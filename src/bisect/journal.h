/* What each limit built, and what came of each distinct build. It is appended to a file as it
 * grows, so that an interrupted sweep goes on. Any thread may call these. */
#pragma once

#include "coreinspect/bisect/outcome.h"

typedef struct Journal Journal;

/* Keeps what the file holds only if it was written under the same `identity`. Without a `path`,
 * nothing is stored. */
Journal *journal_open(const char *path, const char *identity, GError **error);
void journal_close(Journal *journal);

/* Notes what a limit built. Sets `*is_new` for the one caller who must then run that build. */
bool journal_add_build(Journal *journal, unsigned limit, const char *build, bool *is_new,
                       GError **error);
/* Takes over the outcome's findings. */
bool journal_add_outcome(Journal *journal, const char *build, Outcome *outcome, GError **error);

/* NULL if it is not known yet. It lives as long as the journal. */
const Outcome *journal_outcome(Journal *journal, unsigned limit);

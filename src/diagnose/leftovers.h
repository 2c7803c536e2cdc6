/* What the routines that reported an error have left on the stack, and in what that points to. */
#pragma once

#include "rules.h"

/* True if a frame below this one, or one that has returned, holds the word. */
bool callees_have_word(const Diagnosis *diag, const Frame *frame, uint64_t word);

/* The same for the longest stretch of a format that has no directive. */
bool callees_have_text(const Diagnosis *diag, const Frame *frame, const char *format);

/* Visits each match, up to and including that frame, until `visit` returns true. */
typedef bool (*MatchVisitor)(const GMatchInfo *match, void *data);
bool search_leftovers(const Diagnosis *diag, const Frame *frame, const char *pattern,
                      MatchVisitor visit, void *data);

/* The addresses outside the stack that those frames lead to. The caller frees the array. */
GPtrArray *leftover_blocks(const Diagnosis *diag, const Frame *frame);

/* Binary search over limits, some of which cannot be judged. */
#pragma once

#include <stdbool.h>

typedef enum { VERDICT_GOOD, VERDICT_BAD, VERDICT_UNKNOWN, VERDICT_ABORT } Verdict;

typedef struct {
  unsigned good, bad; /* good is below bad */
} Boundary;

/* A compiler's bug can spoil hundreds of limits in a row, and each costs a build to ask about. */
enum { BOUNDARY_MAX_PROBES = 25 };

/* Narrows the boundary until every limit inside it is unknown, or that many that are spread over it
 * are. False if the judge aborted. */
bool boundary_narrow(Boundary *boundary, Verdict (*judge)(void *data, unsigned limit), void *data);

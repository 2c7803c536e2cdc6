#include "boundary.h"

bool boundary_narrow(Boundary *boundary, Verdict (*judge)(void *data, unsigned limit), void *data) {
  for (unsigned attempt = 0;;) {
    unsigned inside = boundary->bad - boundary->good - 1;
    unsigned probes = inside < BOUNDARY_MAX_PROBES ? inside : BOUNDARY_MAX_PROBES;
    if (attempt == probes) return true;
    /* Probes are spread evenly. The middle one comes first, then those around it by turns. */
    unsigned middle = (probes - 1) / 2;
    unsigned long probe = attempt % 2 ? middle + (attempt + 1) / 2 : middle - attempt / 2;
    unsigned limit = boundary->good + 1 + (probes > 1 ? probe * (inside - 1) / (probes - 1) : 0);
    Verdict verdict = judge(data, limit);
    if (verdict == VERDICT_ABORT) return false;
    if (verdict == VERDICT_GOOD) boundary->good = limit;
    if (verdict == VERDICT_BAD) boundary->bad = limit;
    attempt = verdict == VERDICT_UNKNOWN ? attempt + 1 : 0;
  }
}

/* The trees of `bisect`. */
#pragma once

#include "coreinspect/bisect/bisect.h"
#include "coreinspect/report/score.h"

/* An Outcome's findings: the crash's signature and summary, and the score of `request`. */
json_t *reporter_findings(Reporter *reporter, const ScoreRequest *request);

json_t *report_bisection(const Bisection *bisection, unsigned shown);

/* The results of `score` and `bisect`, each made from its tree alone. */
#pragma once

#include "coreinspect/render/render.h"

void render_score(GString *out, const json_t *score, const RenderOptions *options);
void render_bisection(GString *out, const json_t *bisection, const RenderOptions *options);

/* The files of a sweep. The tables have the columns and the order of LLVM's Dexter. */

void render_status(GString *out, const json_t *step);
void render_score_chart(GString *out, const json_t *sweep);
void render_per_pass_table(GString *out, const json_t *sweep);
/* These two take an array of sweeps. */
void render_pass_summary_table(GString *out, const json_t *sweeps);
void render_summary_table(GString *out, const json_t *sweeps);

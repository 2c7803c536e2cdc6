/* What the layouts of `score` and `bisect` share. */
#pragma once

#include "coreinspect/render/score.h"
#include "layout.h"

static inline double get_real(const json_t *object, const char *key) {
  return json_number_value(json_object_get(object, key));
}

static inline bool has_score(const json_t *object) {
  return json_is_number(json_object_get(object, "score"));
}

/* The frames that are not fully known, or all of them; then the annotations. */
void render_scored_frames(Page *page, const json_t *score, bool all);
void render_checks(Page *page, const json_t *score);

/* The caller frees these. "SROAPass on f"; "DexExpectWatchValue n = 3". */
char *pass_title(const json_t *pass);
char *check_title(const json_t *check);

/* "optimized-out" as "optimized out". The caller frees it. */
static inline char *code_in_words(const json_t *object, const char *key) {
  return g_strdelimit(g_strdup(get_string_or(object, key, "")), "-", ' ');
}

#include "score_options.h"

#include "coreinspect/base/error.h"

static GOptionEntry expect_entry(ScoreOptions *options) {
  return (GOptionEntry){"expect",
                        0,
                        0,
                        G_OPTION_ARG_FILENAME_ARRAY,
                        &options->expect,
                        "Score against the Dexter annotations in SOURCE; may be repeated",
                        "SOURCE"};
}

void score_options_add(GOptionContext *context, ScoreOptions *options) {
  const GOptionEntry entries[] = {
      expect_entry(options),
      {"module", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->modules,
       "Count only the frames in this module; may be repeated", "NAME"},
      {"fail-under", 0, 0, G_OPTION_ARG_STRING, &options->threshold,
       "Exit with status 4 if the score is lower", "SCORE"},
      {0},
  };
  g_option_context_add_main_entries(context, entries, NULL);
}

void bisect_options_add(GOptionContext *context, ScoreOptions *options) {
  const GOptionEntry entries[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->directory,
       "Build in DIR, and leave the results there", "DIR"},
      {"find", 0, 0, G_OPTION_ARG_STRING, &options->find,
       "The pass to search for: crash (the default without --sweep) or score", "WHAT"},
      {"sweep", 0, 0, G_OPTION_ARG_NONE, &options->sweep, "Score the core at every limit", NULL},
      {"any-signature", 0, 0, G_OPTION_ARG_NONE, &options->any_signature,
       "With --find crash: count every crash, whatever its signature", NULL},
      {"below", 0, 0, G_OPTION_ARG_STRING, &options->threshold,
       "With --find score: the score to fall below; by default, that at limit 0", "SCORE"},
      expect_entry(options),
      {"timeout", 0, 0, G_OPTION_ARG_STRING, &options->seconds,
       "The time limit for each run of the program (10)", "SECONDS"},
      {"runs", 0, 0, G_OPTION_ARG_STRING, &options->runs,
       "How often a result must repeat to be believed (5)", "N"},
      {"name", 0, 0, G_OPTION_ARG_FILENAME, &options->name,
       "What the files in DIR are called; by default, after the first source", "NAME"},
      {"quiet", 'q', 0, G_OPTION_ARG_NONE, &options->quiet, "Show no progress", NULL},
      {0},
  };
  g_option_context_add_main_entries(context, entries, NULL);
}

void score_options_clear(ScoreOptions *options) {
  g_strfreev(options->expect);
  g_strfreev(options->modules);
  g_free(options->threshold);
  g_free(options->directory);
  g_free(options->name);
  g_free(options->find);
  g_free(options->seconds);
  g_free(options->runs);
}

bool score_option_parse(const char *option, const char *text, double *score, GError **error) {
  if (!text) return true;
  char *end = NULL;
  *score = g_ascii_strtod(text, &end);
  return (*text && !*end && *score >= 0 && *score <= 1) ||
         fail_usage(error, "%s takes a score from 0 to 1, such as 0.8, not \"%s\"", option, text);
}

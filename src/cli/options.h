/* The command line, parsed and checked. */
#pragma once

#include "coreinspect/render/render.h"
#include "coreinspect/report/report.h"

/* The sets of options that commands take. */
typedef enum {
  TAKES_SHRINK = 1 << 14,
  TAKES_CAPTURE = 1 << 15,
  TAKES_HANDLE = 1 << 16,
  TAKES_FOLDING = 1 << 17,
  TAKES_CORE = 1 << 0,
  TAKES_OUTPUT = 1 << 1,
  TAKES_REPORT = 1 << 2,
  TAKES_THREAD = 1 << 3,
  TAKES_EXPRESSIONS = 1 << 4,
  TAKES_SEARCH = 1 << 5,
  TAKES_PROFILES = 1 << 6,
  TAKES_SOURCES = 1 << 7,
  TAKES_COLOR = 1 << 8,
  TAKES_TIMEOUT = 1 << 9,
  TAKES_HIDE = 1 << 10,
  TAKES_SCORE = 1 << 11,
  TAKES_BISECT = 1 << 12,
  TAKES_HEAP = 1 << 13,
} OptionSet;

/* Of `score` and `bisect`, as typed. */
typedef struct {
  char **expect, **modules;
  char *threshold;
  char *directory, *name, *find, *seconds, *runs;
  gboolean sweep, any_signature, quiet;
} ScoreOptions;

/* Of `shrink`, `capture` and `handle`. */
typedef struct {
  pid_t pid;
  uint64_t size, quota;
  char *directory, *size_text, *quota_text;
  int keep;
  gboolean is_full;
} SmallCoreOptions;

typedef struct {
  char **operands;
  const char *core_path;
  SearchPaths search;
  AnalysisOptions analysis;
  ReportStyle style;
  RenderOptions render;
  char *output, *json_output;
  double timeout;
  int max_memory; /* in MiB */
  Core *core;     /* if it is open already */
  int parent;     /* the socket to the process that watches this one, or 0 */
  ScoreOptions score;
  SmallCoreOptions small;
  char **expressions, **profiles;
  char *frame, *address;
  gboolean leaks;
  gboolean wants_version;

  /* As typed. */
  char *format, *color, *sysroot, *source_style, *cache;
  char **show, **hide;
  gboolean no_fold, locals, debuginfod;
  int thread, jobs, max_characters, cache_size;
} Options;

typedef struct {
  const char *operands;    /* for the usage line */
  const char *summary;     /* under the usage line */
  const char *description; /* after the options; may be NULL */
  unsigned sets;           /* OptionSet */
} Usage;

/* `arguments` starts with the command's name. */
bool options_parse(Options *options, const Usage *usage, char **arguments, GError **error);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* Leaves `*score` alone if `text` is NULL. */
bool score_option_parse(const char *option, const char *text, double *score, GError **error);

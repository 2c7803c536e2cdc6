#include "options.h"

#include <unistd.h>

#include "coreinspect/base/error.h"

enum {
  MAX_JOBS = 1024,
  DEFAULT_MAX_JOBS = 8,
  NOT_GIVEN = G_MININT,
  DEFAULT_TIMEOUT = 300,
  HANDLER_TIMEOUT = 30,
  DEFAULT_KEEP = 3,
  DEFAULT_MEMORY = 8192,
  DEFAULT_CACHE_SIZE = 4096,
  TICKET_CHARACTERS = 60000,
  FEWEST_CHARACTERS = 2000
};

#define AT(field) offsetof(Options, field)
#define FLAG G_OPTION_ARG_NONE
#define INT G_OPTION_ARG_INT
#define REAL G_OPTION_ARG_DOUBLE
#define WORD G_OPTION_ARG_STRING
#define WORDS G_OPTION_ARG_STRING_ARRAY
#define PATH G_OPTION_ARG_FILENAME
#define PATHS G_OPTION_ARG_FILENAME_ARRAY

static const struct Option {
  unsigned sets; /* of the commands that take it */
  const char *name;
  char letter;
  GOptionArg type;
  size_t field;
  const char *value, *help;
} all_options[] = {
    {TAKES_SCORE | TAKES_BISECT, "expect", 0, PATHS, AT(score.expect), "SOURCE",
     "Score against the Dexter annotations in SOURCE; may be repeated"},
    {TAKES_SCORE, "module", 0, PATHS, AT(score.modules), "NAME",
     "Count only the frames in this module; may be repeated"},
    {TAKES_SCORE, "fail-under", 0, WORD, AT(score.threshold), "SCORE",
     "Exit with status 4 if the score is lower"},
    {TAKES_BISECT, "output", 'o', PATH, AT(score.directory), "DIR",
     "Build in DIR, and leave the results there"},
    {TAKES_BISECT, "find", 0, WORD, AT(score.find), "WHAT",
     "The pass to search for: crash (the default without --sweep) or score"},
    {TAKES_BISECT, "sweep", 0, FLAG, AT(score.sweep), NULL, "Score the core at every limit"},
    {TAKES_BISECT, "any-signature", 0, FLAG, AT(score.any_signature), NULL,
     "With --find crash: count every crash, whatever its signature"},
    {TAKES_BISECT, "below", 0, WORD, AT(score.threshold), "SCORE",
     "With --find score: the score to fall below; by default, that at limit 0"},
    {TAKES_BISECT, "timeout", 0, WORD, AT(score.seconds), "SECONDS",
     "The time limit for each run of the program (10)"},
    {TAKES_BISECT, "runs", 0, WORD, AT(score.runs), "N", "Runs needed to confirm a result (5)"},
    {TAKES_BISECT, "name", 0, PATH, AT(score.name), "NAME",
     "Prefix of the output files; by default, the first source's name"},
    {TAKES_BISECT, "quiet", 'q', FLAG, AT(score.quiet), NULL, "Show no progress"},
    {TAKES_SHRINK | TAKES_CAPTURE, "output", 'o', PATH, AT(output), "FILE",
     "Write the core to FILE"},
    {TAKES_HANDLE, "dir", 0, PATH, AT(small.directory), "DIR", "Leave reports and cores in DIR"},
    {TAKES_SHRINK | TAKES_CAPTURE | TAKES_HANDLE, "size", 0, WORD, AT(small.size_text), "MIB",
     "Fill a small core up to this size (4); 500K and 1G also work"},
    {TAKES_CAPTURE, "full", 0, FLAG, AT(small.is_full), NULL, "Take a whole core"},
    {TAKES_HANDLE, "full", 0, FLAG, AT(small.is_full), NULL,
     "Also keep the whole core, compressed"},
    {TAKES_HANDLE, "keep", 0, INT, AT(small.keep), "N", "Keep N cores for each signature (3)"},
    {TAKES_HANDLE, "quota", 0, WORD, AT(small.quota_text), "MIB",
     "Keep DIR under this size (1024)"},
    {TAKES_HANDLE, "timeout", 0, REAL, AT(timeout), "SECONDS",
     "Time limit for the analysis (30); 0 for no limit"},
    {TAKES_OUTPUT | TAKES_BISECT, "format", 0, WORD, AT(format), "FORMAT",
     "text (the default), markdown or json"},
    {TAKES_OUTPUT, "output", 'o', PATH, AT(output), "FILE",
     "Write to FILE, not to standard output"},
    {TAKES_OUTPUT | TAKES_COLOR | TAKES_BISECT, "color", 0, WORD, AT(color), "WHEN",
     "auto (the default), always or never"},
    {TAKES_EXPRESSIONS, "expression", 'e', PATHS, AT(expressions), "EXPR",
     "A C expression, after a format such as /x if you like; may be repeated"},
    {TAKES_EXPRESSIONS, "frame", 0, WORD, AT(frame), "N",
     "The frame: its number in the report, or py0"},
    {TAKES_SCORE, "frame", 0, WORD, AT(frame), "N",
     "With --expect: the frame to check, by its number"},
    {TAKES_HEAP, "leaks", 0, FLAG, AT(leaks), NULL,
     "Also list leaked blocks, and what retains the most memory"},
    {TAKES_HEAP, "address", 0, WORD, AT(address), "ADDRESS",
     "Describe the block at ADDRESS, and what points to it"},
    {TAKES_REPORT, "locals", 0, FLAG, AT(locals), NULL, "Show local variables too"},
    {TAKES_PROFILES, "profile", 0, PATHS, AT(profiles), "FILE",
     "Add a profile that describes a framework"},
    {TAKES_SOURCES, "source-dir", 0, PATHS, AT(analysis.source_dirs), "DIR",
     "Show source lines, from files under DIR only"},
    {TAKES_SOURCES, "source-style", 0, WORD, AT(source_style), "STYLE",
     "carets (the default), plain, brackets or section"},
    {TAKES_OUTPUT, "json-out", 0, PATH, AT(json_output), "FILE", "Also write JSON to FILE"},
    {TAKES_OUTPUT, "max-chars", 0, INT, AT(max_characters), "N",
     "Keep Markdown under N characters (60000); 0 for no limit"},
    {TAKES_REPORT | TAKES_HIDE | TAKES_HANDLE, "hide", 0, WORDS, AT(hide), "messages",
     "Leave out the text of assertions, exceptions and panics"},
    {TAKES_TIMEOUT, "timeout", 0, REAL, AT(timeout), "SECONDS",
     "Time limit for each core (300); 0 for no limit"},
    {TAKES_TIMEOUT | TAKES_HANDLE, "max-memory", 0, INT, AT(max_memory), "MIB",
     "Memory limit for each core (8192); 0 for no limit"},
    {TAKES_CORE | TAKES_SEARCH, "debuginfod", 0, FLAG, AT(debuginfod), NULL,
     "Fetch missing files from the servers in DEBUGINFOD_URLS"},
    {TAKES_THREAD, "thread", 0, INT, AT(thread), "TID", "Only this thread"},
    {TAKES_REPORT | TAKES_FOLDING, "no-fold", 0, FLAG, AT(no_fold), NULL,
     "List every thread and every frame"},
    {TAKES_REPORT | TAKES_HIDE | TAKES_SCORE | TAKES_BISECT, "show", 0, WORDS, AT(show), "LIST",
     "Include private data: args, env, strings, registers or all"},
    {TAKES_CORE | TAKES_SEARCH, "sysroot", 0, PATH, AT(sysroot), "DIR",
     "Resolve the core's paths under DIR, such as a container's root"},
    {TAKES_CORE | TAKES_SEARCH | TAKES_CAPTURE | TAKES_HANDLE, "debug-dir", 0, PATHS,
     AT(search.debug_dirs), "DIR", "Also look for debug files and binaries in DIR"},
    {TAKES_CORE | TAKES_SEARCH, "cache", 0, PATH, AT(cache), "DIR",
     "Cache decompressed debug info and indexes in DIR"},
    {TAKES_CORE | TAKES_SEARCH, "cache-size", 0, INT, AT(cache_size), "MIB",
     "Keep the cache under this size (4096)"},
    {TAKES_CORE | TAKES_SEARCH | TAKES_BISECT | TAKES_CAPTURE | TAKES_HANDLE, "jobs", 'j', INT,
     AT(jobs), "N", "Use at most N CPUs"},
    {UINT_MAX, "version", 0, FLAG, AT(wants_version), NULL, "Show the version"},
    {UINT_MAX, G_OPTION_REMAINING, 0, PATHS, AT(operands), NULL, NULL},
    {0},
};

/* The position of `value` among `choices`, which are separated by ", "; the first if not given. */
static bool choose(const char *option, const char *value, const char *choices, unsigned *chosen,
                   GError **error) {
  g_auto(GStrv) names = g_strsplit(choices, ", ", -1);
  for (*chosen = 0; names[*chosen]; ++*chosen)
    if (!value || g_ascii_strcasecmp(value, names[*chosen]) == 0) return true;
  return fail_usage(error, "%s does not know \"%s\"; choose from %s", option, value, choices);
}

static bool check_output(Options *options, GError **error) {
  enum { AUTO, ALWAYS };
  unsigned format = 0;
  unsigned color = 0;
  if (!choose("--format", options->format, "text, markdown, json", &format, error) ||
      !choose("--color", options->color, "auto, always, never", &color, error))
    return false;
  const char *no_color = g_getenv("NO_COLOR");
  bool is_terminal = !options->output && isatty(STDOUT_FILENO) &&
                     g_strcmp0(g_getenv("TERM"), "dumb") != 0 && !(no_color && *no_color);
  options->render.format = format;
  options->render.color =
      format == FORMAT_TEXT && (color == ALWAYS || (color == AUTO && is_terminal));
  options->render.max_characters = options->max_characters;
  if (options->json_output &&
      g_strcmp0(options->json_output, options->output ? options->output : "-") == 0)
    return fail_usage(error, "--json-out and --output need two different files");
  return options->max_characters == 0 || options->max_characters >= FEWEST_CHARACTERS ||
         fail_usage(error, "--max-chars takes 0, or a number from %d", FEWEST_CHARACTERS);
}

/* User names come only with "all". */
static bool read_shown(const char *name, unsigned *shown, GError **error) {
  g_autoptr(GString) choices = g_string_new(NULL);
  const PrivateKind *kind = private_kinds;
  for (; kind->data != PRIVATE_HOME; kind++) g_string_append_printf(choices, "%s, ", kind->name);
  unsigned chosen = 0;
  if (!choose("--show", name, g_string_append(choices, "all")->str, &chosen, error)) return false;
  *shown |= private_kinds + chosen == kind ? PRIVATE_ALL : private_kinds[chosen].data;
  return true;
}

static bool check_report(Options *options, GError **error) {
  AnalysisOptions *analysis = &options->analysis;
  analysis->shown = SHOWN_BY_DEFAULT;
  for (char **list = options->show; list && *list; list++) {
    g_auto(GStrv) names = g_strsplit(*list, ",", -1);
    for (char **name = names; *name; name++)
      if (!read_shown(g_strstrip(*name), &analysis->shown, error)) return false;
  }
  for (char **name = options->hide; name && *name; name++) {
    unsigned chosen = 0;
    if (!choose("--hide", *name, "messages", &chosen, error)) return false;
    analysis->shown &= ~PRIVATE_MESSAGES;
  }
  if (!(options->timeout >= 0)) return fail_usage(error, "--timeout takes a number of seconds");
  if (options->jobs < 1 || options->jobs > MAX_JOBS)
    return fail_usage(error, "--jobs takes a number from 1 to %d", MAX_JOBS);
  if (options->thread != NOT_GIVEN && options->thread < 1)
    return fail_usage(error, "--thread takes a thread id, as the report shows it");
  unsigned style = 0;
  if (!choose("--source-style", options->source_style, "carets, plain, brackets, section", &style,
              error))
    return false;
  options->style.source = style;
  analysis->jobs = options->jobs;
  analysis->only_thread = MAX(options->thread, 0);
  analysis->no_fold = options->no_fold;
  analysis->locals = options->locals;
  options->style.only_what_is_displayed =
      options->render.format != FORMAT_JSON && !options->json_output;
  return true;
}

static bool check_directory(const char *option, const char *path, GError **error) {
  return !path || g_file_test(path, G_FILE_TEST_IS_DIR) ||
         fail(error, "%s %s is not a directory", option, path);
}

static bool check_core(Options *options, GError **error) {
  guint count = options->operands ? g_strv_length(options->operands) : 0;
  if (count == 0) return fail_usage(error, "name a core file");
  if (count > 2) return fail_usage(error, "too many files: name a core, or a program and its core");
  char **files = options->operands;
  bool is_swapped = count == 2 && file_is_program(files[1]) && !file_is_program(files[0]);
  options->core_path = files[count == 2 && !is_swapped];
  options->search.executable = count == 2 ? files[is_swapped] : NULL;
  return true;
}

static bool check_directories(Options *options, GError **error) {
  options->search.sysroot = options->sysroot;
  options->search.may_fetch = options->debuginfod;
  if (options->debuginfod && !debuginfod_check(error)) return false;
  for (char **directory = options->analysis.source_dirs; directory && *directory; directory++)
    if (!check_directory("--source-dir", *directory, error)) return false;
  for (char **directory = options->search.debug_dirs; directory && *directory; directory++)
    if (!check_directory("--debug-dir", *directory, error)) return false;
  return check_directory("--sysroot", options->sysroot, error);
}

/* In MiB, unless it has a unit. */
static bool read_size(const char *option, const char *text, uint64_t most, uint64_t *size,
                      GError **error) {
  static const char units[] = "BKMGT";
  char *end = NULL;
  double number = g_ascii_strtod(text, &end);
  const char *unit = strchr(units, *end ? g_ascii_toupper(*end) : 'M');
  number *= unit ? (double)(1ULL << 10 * (unit - units)) : 0;
  if (end == text || !g_regex_match_simple("^([KMGT]i?)?B?$|^[KMGT]$", end, G_REGEX_CASELESS, 0) ||
      !(number >= 0 && number <= (double)most))
    return fail_usage(error,
                      "%s takes a number of MiB up to %" G_GUINT64_FORMAT
                      ", or one with a unit, such as 500K; not \"%s\"",
                      option, most >> 20, text);
  *size = (uint64_t)number;
  return true;
}

static bool check_small_core(Options *options, unsigned sets, GError **error) {
  SmallCoreOptions *small = &options->small;
  char **operands = options->operands;
  gint64 pid = 0;
  if (!(sets & TAKES_SHRINK) && (!operands || operands[1] ||
                                 !g_ascii_string_to_signed(*operands, 10, 1, INT_MAX, &pid, NULL)))
    return fail_usage(error, "name one process, by its id");
  small->pid = (pid_t)pid;
  if (sets & TAKES_HANDLE ? !small->directory : !options->output)
    return fail_usage(error, "say where to write, with %s",
                      sets & TAKES_HANDLE ? "--dir DIR" : "-o FILE");
  if (small->keep < 0) return fail_usage(error, "--keep takes a number of cores");
  return read_size("--size", small->size_text ? small->size_text : "4", 4ULL << 30, &small->size,
                   error) &&
         read_size("--quota", small->quota_text ? small->quota_text : "1024", 1ULL << 50,
                   &small->quota, error);
}

static bool open_cache(Options *options, GError **error) {
  const char *directory = options->cache ? options->cache : g_getenv("COREINSPECT_CACHE");
  if (options->cache_size < 1)
    return fail_usage(error, "--cache-size takes a number of MiB, from 1");
  if (!directory || !*directory) return true;
  options->search.cache = cache_open(directory, (uint64_t)options->cache_size << 20, error);
  return options->search.cache;
}

/* The option of this command that `word` starts with, if it takes a value. */
static const struct Option *find_valued(const char *word, unsigned sets) {
  for (const struct Option *option = all_options; option->name && *word == '-'; option++)
    if (option->sets & sets && option->value &&
        (word[1] == '-' ? strcmp(word + 2, option->name) == 0
                        : word[1] && word[1] == option->letter))
      return option;
  return NULL;
}

/* GLib takes "-j1" for two options. The caller frees the result. */
static char **detach_values(char **arguments, unsigned sets) {
  GPtrArray *words = g_ptr_array_new();
  bool is_value = true; /* or the program's name */
  bool has_ended = false;
  for (char **word = arguments; *word; word++) {
    has_ended |= !is_value && strcmp(*word, "--") == 0;
    bool takes_value = !is_value && !has_ended && find_valued(*word, sets);
    bool is_attached = takes_value && (*word)[1] != '-' && (*word)[2];
    if (is_attached) g_ptr_array_add(words, g_strndup(*word, 2));
    g_ptr_array_add(words, g_strdup(*word + (is_attached ? 2 : 0)));
    is_value = takes_value && !is_attached;
  }
  g_ptr_array_add(words, NULL);
  return (char **)g_ptr_array_free(words, FALSE);
}

bool options_parse(Options *options, const Usage *usage, char **arguments, GError **error) {
  options->thread = NOT_GIVEN;
  options->timeout = usage->sets & TAKES_HANDLE ? HANDLER_TIMEOUT : DEFAULT_TIMEOUT;
  options->small.keep = DEFAULT_KEEP;
  options->max_memory = DEFAULT_MEMORY;
  options->cache_size = DEFAULT_CACHE_SIZE;
  options->max_characters = TICKET_CHARACTERS;
  options->jobs = (int)MIN(g_get_num_processors(), DEFAULT_MAX_JOBS);
  g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
  g_option_context_set_summary(context, usage->summary);
  g_option_context_set_description(context, usage->description);
  for (const struct Option *option = all_options; option->name; option++) {
    GOptionEntry entry = {
        option->name, option->letter, 0, option->type, G_STRUCT_MEMBER_P(options, option->field),
        option->help, option->value};
    if (option->sets & usage->sets)
      g_option_context_add_main_entries(context, (GOptionEntry[]){entry, {0}}, NULL);
  }
  g_auto(GStrv) remaining = detach_values(arguments, usage->sets);
  g_autoptr(GError) mistake = NULL;
  if (!g_option_context_parse_strv(context, &remaining, &mistake))
    return fail_usage(error, "%s", mistake->message);
  if (options->wants_version) return true;
  if (usage->sets & TAKES_EXPRESSIONS && !options->expressions)
    return fail_usage(error, "name what to print, with -e EXPR");
  return check_output(options, error) && check_report(options, error) &&
         (!(usage->sets & TAKES_CORE) || check_core(options, error)) &&
         (!(usage->sets & (TAKES_SHRINK | TAKES_CAPTURE | TAKES_HANDLE)) ||
          check_small_core(options, usage->sets, error)) &&
         /* A folder of debug files that has gone must not cost a crash. */
         (usage->sets & TAKES_HANDLE || check_directories(options, error)) &&
         (!(usage->sets & (TAKES_CORE | TAKES_SEARCH)) || open_cache(options, error));
}

void options_clear(Options *options) {
  g_clear_pointer(&options->core, core_close);
  g_clear_pointer(&options->search.cache, cache_close);
  for (const struct Option *option = all_options; option->name; option++) {
    void *field = G_STRUCT_MEMBER_P(options, option->field);
    if (option->type == WORD || option->type == PATH) g_clear_pointer((char **)field, g_free);
    if (option->type == WORDS || option->type == PATHS)
      g_clear_pointer((char ***)field, g_strfreev);
  }
}

bool score_option_parse(const char *option, const char *text, double *score, GError **error) {
  if (!text) return true;
  char *end = NULL;
  *score = g_ascii_strtod(text, &end);
  return (*text && !*end && *score >= 0 && *score <= 1) ||
         fail_usage(error, "%s takes a score from 0 to 1, such as 0.8, not \"%s\"", option, text);
}

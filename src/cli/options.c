#include "options.h"

#include <unistd.h>

#include "coreinspect/base/error.h"

enum {
  MAX_JOBS = 1024,
  DEFAULT_MAX_JOBS = 8,
  NOT_GIVEN = G_MININT,
  DEFAULT_TIMEOUT = 300,
  DEFAULT_MEMORY = 8192,
  DEFAULT_CACHE_SIZE = 4096,
  TICKET_CHARACTERS = 60000,
  FEWEST_CHARACTERS = 2000
};

static void add_entries(GOptionContext *context, Options *options, unsigned sets) {
  const struct {
    unsigned set;
    GOptionEntry entry;
  } all[] = {
      {TAKES_OUTPUT | TAKES_BISECT,
       {"format", 0, 0, G_OPTION_ARG_STRING, &options->format,
        "text (the default), markdown or json", "FORMAT"}},
      {TAKES_OUTPUT,
       {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output,
        "Write to FILE, not to standard output", "FILE"}},
      {TAKES_OUTPUT | TAKES_COLOR | TAKES_BISECT,
       {"color", 0, 0, G_OPTION_ARG_STRING, &options->color, "auto (the default), always or never",
        "WHEN"}},
      {TAKES_EXPRESSIONS,
       {"expression", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &options->expressions,
        "A C expression to print; may be repeated", "EXPR"}},
      {TAKES_EXPRESSIONS | TAKES_SCORE,
       {"frame", 0, 0, G_OPTION_ARG_STRING, &options->frame,
        "The frame: its number in the report, or as py0", "N"}},
      {TAKES_REPORT,
       {"locals", 0, 0, G_OPTION_ARG_NONE, &options->locals, "Show local variables too", NULL}},
      {TAKES_PROFILES,
       {"profile", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->profiles,
        "Add a profile that describes a framework", "FILE"}},
      {TAKES_SOURCES,
       {"source-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->analysis.source_dirs,
        "Show source lines, from files under DIR only", "DIR"}},
      {TAKES_SOURCES,
       {"source-style", 0, 0, G_OPTION_ARG_STRING, &options->source_style,
        "carets (the default), plain, brackets or section", "STYLE"}},
      {TAKES_OUTPUT,
       {"json-out", 0, 0, G_OPTION_ARG_FILENAME, &options->json_output, "Also write JSON to FILE",
        "FILE"}},
      {TAKES_OUTPUT,
       {"max-chars", 0, 0, G_OPTION_ARG_INT, &options->max_characters,
        "Keep Markdown under N characters (60000); 0 for no limit", "N"}},
      {TAKES_REPORT | TAKES_HIDE,
       {"hide", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->hide,
        "Leave out the text of assertions, exceptions and panics", "messages"}},
      {TAKES_TIMEOUT,
       {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &options->timeout,
        "Give each core this long (300); 0 for no limit", "SECONDS"}},
      {TAKES_TIMEOUT,
       {"max-memory", 0, 0, G_OPTION_ARG_INT, &options->max_memory,
        "Give each core this much memory (8192); 0 for no limit", "MIB"}},
      {TAKES_CORE | TAKES_SEARCH,
       {"debuginfod", 0, 0, G_OPTION_ARG_NONE, &options->debuginfod,
        "Fetch missing files from the servers in DEBUGINFOD_URLS", NULL}},
      {TAKES_THREAD,
       {"thread", 0, 0, G_OPTION_ARG_INT, &options->thread, "Only this thread", "TID"}},
      {TAKES_REPORT,
       {"no-fold", 0, 0, G_OPTION_ARG_NONE, &options->no_fold, "List every thread and every frame",
        NULL}},
      {TAKES_REPORT | TAKES_HIDE | TAKES_SCORE | TAKES_BISECT,
       {"show", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->show,
        "Include private data: args, env, strings, registers or all", "LIST"}},
      {TAKES_CORE | TAKES_SEARCH,
       {"sysroot", 0, 0, G_OPTION_ARG_FILENAME, &options->sysroot,
        "The paths in the core start at DIR", "DIR"}},
      {TAKES_CORE | TAKES_SEARCH,
       {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->search.debug_dirs,
        "Also look for debug files and binaries in DIR", "DIR"}},
      {TAKES_CORE | TAKES_SEARCH,
       {"cache", 0, 0, G_OPTION_ARG_FILENAME, &options->cache,
        "Keep inflated debug info and indexes in DIR, for later runs", "DIR"}},
      {TAKES_CORE | TAKES_SEARCH,
       {"cache-size", 0, 0, G_OPTION_ARG_INT, &options->cache_size,
        "Keep the cache under this size (4096)", "MIB"}},
      {TAKES_CORE | TAKES_SEARCH | TAKES_BISECT,
       {"jobs", 'j', 0, G_OPTION_ARG_INT, &options->jobs, "Use N CPUs at the most", "N"}},
      {UINT_MAX,
       {"version", 0, 0, G_OPTION_ARG_NONE, &options->wants_version, "Show the version", NULL}},
      {UINT_MAX,
       {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->operands, NULL, NULL}},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
    if (all[i].set & sets)
      g_option_context_add_main_entries(context, (GOptionEntry[]){all[i].entry, {0}}, NULL);
}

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

static bool open_cache(Options *options, GError **error) {
  const char *directory = options->cache ? options->cache : g_getenv("COREINSPECT_CACHE");
  if (options->cache_size < 1)
    return fail_usage(error, "--cache-size takes a number of MiB, from 1");
  if (!directory || !*directory) return true;
  options->search.cache = cache_open(directory, (uint64_t)options->cache_size << 20, error);
  return options->search.cache;
}

bool options_parse(Options *options, const Usage *usage, char **arguments, GError **error) {
  options->thread = NOT_GIVEN;
  options->timeout = DEFAULT_TIMEOUT;
  options->max_memory = DEFAULT_MEMORY;
  options->cache_size = DEFAULT_CACHE_SIZE;
  options->max_characters = TICKET_CHARACTERS;
  options->jobs = (int)MIN(g_get_num_processors(), DEFAULT_MAX_JOBS);
  g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
  g_option_context_set_summary(context, usage->summary);
  g_option_context_set_description(context, usage->description);
  if (usage->sets & TAKES_SCORE) score_options_add(context, &options->score);
  if (usage->sets & TAKES_BISECT) bisect_options_add(context, &options->score);
  add_entries(context, options, usage->sets);
  g_auto(GStrv) remaining = g_strdupv(arguments);
  g_autoptr(GError) mistake = NULL;
  if (!g_option_context_parse_strv(context, &remaining, &mistake))
    return fail_usage(error, "%s", mistake->message);
  if (options->wants_version) return true;
  if (usage->sets & TAKES_EXPRESSIONS && !options->expressions)
    return fail_usage(error, "name what to print, with -e EXPR");
  return check_output(options, error) && check_report(options, error) &&
         (!(usage->sets & TAKES_CORE) || check_core(options, error)) &&
         check_directories(options, error) &&
         (!(usage->sets & (TAKES_CORE | TAKES_SEARCH)) || open_cache(options, error));
}

void options_clear(Options *options) {
  g_clear_pointer(&options->core, core_close);
  g_clear_pointer(&options->search.cache, cache_close);
  g_free(options->cache);
  g_free(options->frame);
  g_strfreev(options->hide);
  g_free(options->json_output);
  score_options_clear(&options->score);
  g_strfreev(options->operands);
  g_strfreev(options->search.debug_dirs);
  g_strfreev(options->show);
  g_strfreev(options->profiles);
  g_strfreev(options->analysis.source_dirs);
  g_free(options->source_style);
  g_strfreev(options->expressions);
  g_free(options->output);
  g_free(options->format);
  g_free(options->color);
  g_free(options->sysroot);
}

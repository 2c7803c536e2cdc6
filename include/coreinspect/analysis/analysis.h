/* Everything that is known of one core, worked out when it is first asked for. Every command starts
 * here. What these functions return lives as long as the analysis, unless they say otherwise. */
#pragma once

#include "coreinspect/analysis/warning.h"
#include "coreinspect/diagnose/signature.h"
#include "coreinspect/lang/language.h"

/* Ends with NULL. */
extern const Language *const known_languages[];
bool is_language_name(const char *name);

typedef enum {
  ALL_THREADS,
  ONE_THREAD,        /* the chosen one, or the one that took the signal */
  THREADS_FOR_CAUSE, /* that one, and the others only if they could be in a deadlock */
} ThreadScope;

typedef struct {
  const GPtrArray *profiles;
  const Language *const *languages; /* NULL for the known ones */
  char **source_dirs;
  unsigned shown; /* PrivateData */
  bool no_fold, locals;
  int32_t only_thread; /* 0 for all */
  unsigned jobs;
  const char *earlier_failure; /* what became of a first try with debug info, or NULL */
  bool failure_is_limit;
} AnalysisOptions;

typedef struct Analysis Analysis;

/* Takes over the core. `search` and `options` must outlive the result. */
Analysis *analysis_open(Core *core, const SearchPaths *search, const AnalysisOptions *options,
                        GError **error);
void analysis_close(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_close)

const AnalysisOptions *analysis_options(const Analysis *analysis);
Inspector *analysis_inspector(const Analysis *analysis);
SourceTree *analysis_sources(const Analysis *analysis);
FormatOptions analysis_format(const Analysis *analysis, FormatLimits limits);

/* Saves work for a command that needs fewer than all. It must come before all that follows. */
void analysis_limit_threads(Analysis *analysis, ThreadScope scope);

/* For a command that wants nothing but a folded report in text or Markdown, and so no DWARF of the
 * frames that this leaves out. It must come before all that follows, and may replace the inspector
 * and the sources. */
void analysis_make_brief(Analysis *analysis);

/* Unwinds the threads, and finds the runtimes and frameworks. */
const Facts *analysis_facts(Analysis *analysis);
const Cause *analysis_cause(Analysis *analysis);
const Signature *analysis_signature(Analysis *analysis);

/* What went wrong and where, without the program's message. The caller frees it. */
char *analysis_headline(Analysis *analysis);

typedef struct {
  const LogicalThread *thread;
  const Wait *wait; /* NULL if it waits for nothing */
  guint group;      /* threads with the same frames have the same */
  bool leads_group;
} ListedThread;

/* The chosen threads: the one that took the signal, and then the others by id. */
const GArray *analysis_threads(Analysis *analysis);

/* ReportSection, from the runtimes, the profiles and OpenCL. */
const GPtrArray *analysis_sections(Analysis *analysis);

/* False until the threads are unwound. */
bool analysis_is_on_stack(const Analysis *analysis, const Module *module);

void analysis_warn(Analysis *analysis, WarningKind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Warning, for all that was asked for so far. The caller frees the array. */
GArray *analysis_warnings(const Analysis *analysis);
/* False if one of them says that something is missing. */
bool analysis_is_complete(const Analysis *analysis);

/* "name version", from the module's .note.package, or NULL. The caller frees it. */
char *module_package_text(const Module *module);

/* Line one: what went wrong, and where. */
#include "coreinspect/base/text.h"
#include "coreinspect/opencl/opencl.h"
#include "state.h"

/* In a program without a runtime, the user's call is the first one outside the framework. */
static void blame_caller(Analysis *analysis, const LogicalThread *thread) {
  Classifier classifier = analysis->facts.classifier;
  classifier.is_skipped = frameworks_pass_over;
  Cause *cause = analysis->cause;
  uint32_t caller = runtime_blame(&classifier, thread->list);
  if (caller != UINT32_MAX) {
    cause->caller = frame_list_at(thread->list, caller);
    return;
  }
  const Stack *stack = thread->list.stack;
  bool has_entered = false;
  for (uint32_t number = 0; number < stack_depth(stack); number++) {
    Position position = position_at(stack, number);
    bool is_inside = frameworks_have_module(analysis->frameworks, position.frame->site->module);
    has_entered |= is_inside;
    if (!has_entered || is_inside || frame_is_plumbing(&classifier, position)) continue;
    cause->caller = (LogicalFrame){.position = position};
    if (stack == cause->stack) cause_blame(cause, number);
    return;
  }
}

void explain_by_profiles(Analysis *analysis) {
  Cause *cause = analysis->cause;
  const LogicalThread *served = cause->served;
  Incident incident = {cause_kind_name(cause->kind),
                       cause->headline->str,
                       cause->access,
                       cause->has_address,
                       cause->address,
                       position_at(cause->stack, cause->blamed),
                       served ? served->list.stack : NULL};
  FormatOptions format = analysis_format(analysis, LIMITS_FOR_ARGUMENTS);
  Explanation explanation = {0};
  if (!frameworks_explain(analysis->frameworks, &incident, &format, &explanation)) return;
  cause->explanation = explanation.line;
  cause->signed_as = explanation.signature;
  blame_caller(analysis, served ? served : cause->thread);
}

static const char *exit_words(const Cause *cause) {
  return cause->is_exiting ? " during exit" : "";
}

static char *explained_headline(const Cause *cause) {
  g_autofree char *place = signature_frame_place(cause->caller);
  return g_strconcat(cause->explanation, exit_words(cause), place ? "; called from " : NULL, place,
                     NULL);
}

static bool fits_line_one(const Analysis *analysis, const GString *text) {
  enum { LINE_WIDTH = 100 };
  return strlen(process_name(analysis->process)) + strlen(" crashed: ") + text->len <= LINE_WIDTH;
}

/* For the line of the user's script, line one can spare the line in a system's library and the
 * suffixes of a module's name. */
static void make_room_for_caller(const Analysis *analysis, const Module *module, Range place,
                                 GString *text) {
  if (!module || fits_line_one(analysis, text)) return;
  if (g_str_has_prefix(module->path, "/usr/lib/"))
    g_string_erase(text, (gssize)place.start, (gssize)(place.end - place.start));
  g_autofree char *whole = g_strdup_printf(" in %s+0x", module->name);
  g_autofree char *stem =
      g_strdup_printf(" in %.*s+0x", (int)module_stem_length(module->name), module->name);
  g_string_replace(text, whole, stem, 1);
}

char *analysis_headline(Analysis *analysis) {
  const Cause *cause = analysis_cause(analysis);
  if (cause->explanation) return explained_headline(cause);
  Position blamed = position_at(cause->stack, cause->blamed);
  const SourceFrame *source = blamed.source;
  const Site *site = blamed.frame->site;
  GString *text = g_string_new(cause->headline->str);
  g_autofree char *kernel = opencl_running_kernel(cause->stack);
  g_autofree char *name = signature_frame_name((LogicalFrame){.position = blamed});
  g_string_append(text, exit_words(cause));
  if (kernel)
    g_string_append_printf(text, " in the OpenCL kernel %s", kernel);
  else if (!source->function && cause->function)
    g_string_append_printf(text, " in %s", cause->function);
  else if (source->function || (name && !cause->file))
    g_string_append_printf(text, " in %s%s", name,
                           site->twin_count && source == site_outermost(site)
                               ? " or a function with the same code"
                               : "");
  Range place = {.start = text->len};
  if (source->file && cause->blamed_line)
    g_string_append_printf(text, " (%s:%u)", path_basename(source->file), cause->blamed_line);
  else if (source->file && (source->line || !cause->file))
    g_string_append_printf(text, " (%s)", path_basename(source->file));
  else if (cause->file)
    g_string_append_printf(text, " (%s:%u)", path_basename(cause->file), cause->line);
  place.end = text->len;
  if (cause->caller.runtime) {
    g_autofree char *caller = signature_frame_name(cause->caller);
    g_string_append_printf(text, ", called from %s", caller);
    make_room_for_caller(analysis, site->module, place, text);
  }
  g_autofree char *later = signature_frame_place((LogicalFrame){.position = cause->later_failure});
  if (later) g_string_append_printf(text, "; its handler then failed in %s", later);
  return g_string_free(text, FALSE);
}

/* Whether a file under --source-dir may be shown as a function's source. */
#include "coreinspect/analysis/values.h"
#include "coreinspect/base/error.h"
#include "coreinspect/base/text.h"
#include "state.h"

static bool has_file(Analysis *analysis, const SourceFrame *source, GError **error) {
  if (!source->file || !source->line)
    return fail(error, "the debug info has no source line for %s",
                source->function ? source->function : "this code");
  if (!analysis->options->source_dirs)
    return fail(error, "this is %s:%u; source is read only from under --source-dir DIR",
                source->file, source->line);
  return source_tree_text(analysis->sources, source->file) ||
         fail(error, "%s is not under --source-dir", source->file);
}

static bool refuse(const SourceFrame *source, GError **error) {
  return fail(error, "the %s under --source-dir is not shown: it does not fit the code that ran",
              path_basename(source->file));
}

bool analysis_check_source(Analysis *analysis, const SourceFrame *source, const char *callee,
                           GError **error) {
  Bytes file;
  if (!has_file(analysis, source, error)) return false;
  if (!source->unit)
    return fail(error, "%s cannot be checked without DWARF, so it is not shown", source->file);
  return source_tree_check(analysis->sources, source, callee, &file) || refuse(source, error);
}

bool analysis_check_frame_source(Analysis *analysis, Focus focus, GError **error) {
  LogicalFrame frame = focus_frame(focus);
  const SourceFrame *source = frame.position.source;
  if (!frame.runtime) {
    uint32_t number = position_number(frame.position);
    return analysis_check_source(
        analysis, source,
        number ? position_at(frame.position.stack, number - 1).source->function : NULL, error);
  }
  const Language *language = frame.runtime->language;
  SourceSpan span;
  return has_file(analysis, source, error) &&
         ((language->find_source &&
           language->find_source(frame.runtime->state, frame.record, analysis->sources, &span)) ||
          refuse(source, error));
}

/* What profiles know of the crash, and say of it: `last-words` and [cause] blocks. */
#include "coreinspect/value/container.h"
#include "layouts.h"

enum { LONGEST_LAST_WORDS = 4096 };

Value crash_fact(const Evaluation *evaluation, const char *name) {
  Inspector *inspector = evaluation->inspector;
  const Incident *incident = &((Framework *)evaluation->layout_data)->frameworks->incident;
  const Stack *stack = evaluation->position.stack;
  bool is_involved =
      incident->kind && stack && (stack == incident->blamed.stack || stack == incident->served);
  const Module *module = is_involved ? incident->blamed.frame->site->module : NULL;
  const char *const texts[][2] = {
      {"kind", incident->kind},
      {"what", incident->what},
      {"access", incident->access},
      {"module", module ? module->path : NULL},
      {"function", is_involved ? incident->blamed.source->function : NULL}};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    if (strcmp(name, texts[i][0]) == 0)
      return value_from_string(inspector, is_involved ? texts[i][1] : NULL);
  if (strcmp(name, "address") != 0)
    return value_invalid(inspector,
                         "a crash has a kind, what, access, address, module and function");
  return is_involved && incident->has_address ? value_from_size(inspector, incident->address)
                                              : value_absent(NULL, ABSENT_EMPTY);
}

/* NULL unless all of it can be read. */
static char *expand(const Block *block, const char *key, const Evaluation *evaluation) {
  const Entry *entry = block_entry(block, key);
  g_autoptr(GString) text = g_string_new(NULL);
  return entry && !template_expand(entry->expr, evaluation, text).absence && text->len
             ? g_strdup(text->str)
             : NULL;
}

static bool explain_in(Frameworks *frameworks, const Stack *stack, const FormatOptions *format,
                       Explanation *explanation) {
  FOR_EACH_ELEMENT (const Framework, framework, frameworks->detected) {
    FOR_EACH_POINTER (const Block, block, framework->profile->blocks) {
      if (block->kind != BLOCK_CAUSE) continue;
      Evaluation evaluation = frameworks_begin(frameworks, framework, format);
      evaluation.position.stack = stack;
      const Entry *when = block_entry(block, "when");
      if (!value_is_true(frameworks->inspector, expr_evaluate(when->expr, &evaluation)) ||
          !(explanation->line = expand(block, "line", &evaluation)))
        continue;
      explanation->signature = expand(block, "signature", &evaluation);
      frameworks->explained_by = block;
      frameworks->explainer = framework;
      return true;
    }
  }
  return false;
}

bool frameworks_explain(Frameworks *frameworks, const Incident *incident,
                        const FormatOptions *format, Explanation *explanation) {
  g_auto(SearchScope) scope G_GNUC_UNUSED =
      search_everywhere(inspector_debug_info(frameworks->inspector));
  frameworks->incident = *incident;
  return explain_in(frameworks, incident->blamed.stack, format, explanation) ||
         (incident->served && explain_in(frameworks, incident->served, format, explanation));
}

static bool is_listed(const Block *block, const char *key, const char *name) {
  const Entry *entry = block_entry(block, key);
  return entry && any_name_matches(entry->words, name);
}

bool frameworks_skip_frame(const void *data, LogicalFrame frame) {
  const Frameworks *frameworks = data;
  const SourceFrame *source = frame.position.source;
  const Module *module = frame.runtime ? NULL : frame.position.frame->site->module;
  FOR_EACH_ELEMENT (const Framework, framework, frameworks->detected) {
    const Block *head = framework->profile->blocks->pdata[0];
    if ((!frame.runtime && is_listed(head, "skip", source->function)) ||
        is_listed(head, "skip-file", source->file) ||
        (module && is_listed(head, "skip-file", module->path)))
      return true;
  }
  return false;
}

bool frameworks_pass_over(const void *data, LogicalFrame frame) {
  Frameworks *frameworks = (Frameworks *)data;
  if (frameworks_skip_frame(frameworks, frame)) return true;
  const Entry *entry = block_entry(frameworks->explained_by, "pass-over");
  FormatOptions format = {.limits = LIMITS_FOR_ARGUMENTS};
  Evaluation evaluation = frameworks_begin(frameworks, frameworks->explainer, &format);
  evaluation_enter(&evaluation, frame);
  return entry && value_is_true(frameworks->inspector, expr_evaluate(entry->expr, &evaluation));
}

char *frameworks_last_words(void *data, Position position) {
  Frameworks *frameworks = data;
  g_auto(SearchScope) scope G_GNUC_UNUSED =
      search_everywhere(inspector_debug_info(frameworks->inspector));
  FOR_EACH_ELEMENT (const Framework, framework, frameworks->detected) {
    const Entry *words = block_entry(framework->profile->blocks->pdata[0], "last-words");
    if (!words) continue;
    FormatOptions format = {.limits = LIMITS_FOR_LOCALS};
    Evaluation evaluation = frameworks_begin(frameworks, framework, &format);
    evaluation.position = position;
    g_autoptr(GString) text = g_string_new(NULL);
    Range source;
    Absence absence = value_text(frameworks->inspector, expr_evaluate(words->expr, &evaluation),
                                 LONGEST_LAST_WORDS, text, &source);
    if ((!absence || absence == ABSENT_OVER_BUDGET) && *g_strstrip(text->str))
      return g_strdup(text->str);
  }
  return NULL;
}

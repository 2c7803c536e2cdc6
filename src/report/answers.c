/* What `print` and the shell are told. */
#include "reporter.h"

json_t *reporter_answer(Reporter *reporter, const Answer *answer) {
  json_t *entry = json_pack("{so}", "expression", reporter_text(reporter, answer->expression));
  put_reading(reporter, entry, reporter_text(reporter, answer->type), answer->result.absence,
              answer->text);
  put(entry, "complete", json_boolean(!answer->result.is_incomplete));
  if (answer->value.absence != ABSENT_INVALID) return entry;
  g_autofree char *before = g_strndup(answer->expression, answer->value.column - 1);
  put(entry, "error",
      json_pack("{so sI}", "message", reporter_text(reporter, answer->text), "column",
                (json_int_t)g_utf8_strlen(before, -1) + 1));
  return entry;
}

json_t *reporter_values(Reporter *reporter, Focus focus, const Answer *answers, size_t count) {
  json_t *values = json_array();
  for (size_t i = 0; i < count; i++)
    json_array_append_new(values, reporter_answer(reporter, &answers[i]));
  LogicalFrame frame = focus_frame(focus);
  g_autofree char *label = frame.runtime ? frame_list_label(focus.thread->list, focus.index) : NULL;
  return json_pack("{si si so so so}", "format", REPORT_FORMAT, "tid", focus.thread->id, "frame",
                   label ? json_string(label) : json_integer(position_number(frame.position)),
                   "values", values, "warnings", build_warnings(reporter));
}

json_t *reporter_holders(Reporter *reporter, const GArray *holders, bool is_complete) {
  json_t *entries = json_array();
  FOR_EACH_ELEMENT (const Holder, holder, holders) {
    if (holder->referrer.pointer) {
      json_array_append_new(entries, json_pack("{sn so}", "tid", "block",
                                               build_referrer(reporter, &holder->referrer)));
      continue;
    }
    json_t *text = reporter_text(reporter, holder->text);
    json_t *entry =
        holder->section
            ? json_pack("{so so}", "section", reporter_text(reporter, holder->section->name),
                        "text", text)
            : json_pack("{sI so so}", "frame", (json_int_t)position_number(holder->position),
                        "function", reporter_name(reporter, holder->position.source->function),
                        "variable", text);
    put(entry, "tid", holder->stack ? json_integer(holder->stack->thread->tid) : json_null());
    json_array_append_new(entries, entry);
  }
  return json_pack("{so sb}", "holders", entries, "complete", is_complete);
}

json_t *reporter_frame(Reporter *reporter, Focus focus) {
  g_auto(SearchScope) scope G_GNUC_UNUSED =
      search_everywhere(inspector_debug_info(reporter->inspector));
  reporter->labels_frames = true;
  json_t *entry = build_frame(reporter, focus.thread->list, focus.index, false);
  reporter->labels_frames = false;
  return entry;
}

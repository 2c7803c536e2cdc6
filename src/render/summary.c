#include "coreinspect/base/text.h"
#include "layout.h"

char *signature_text(const char *id, const char *kind, const json_t *with_frames) {
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%s  %s", id, kind);
  FOR_EACH_ITEM (frame, with_frames, "frames")
    if (json_is_string(frame)) g_string_append_printf(text, " | %s", json_string_value(frame));
  return g_string_free(text, FALSE);
}

const char *program_name(const json_t *report) {
  const json_t *process = json_object_get(report, "process");
  return get_string_or(process, "started_as", get_string_or(process, "executable", "?"));
}

static void render_cause(Page *page, const json_t *report) {
  const json_t *crash = json_object_get(report, "crash");
  const char *program = program_name(report);
  bool has_crashed = !has_value(crash, "kind", "snapshot") && !has_value(crash, "kind", "hang") &&
                     !has_value(crash, "kind", "deadlock") && !has_value(crash, "kind", "killed");
  g_autofree char *title = g_strdup_printf("%s%s: %s", program, has_crashed ? " crashed" : "",
                                           get_string_or(crash, "summary", ""));
  page_title(page, title);
  page_field(page, "Cause", STYLE_PLAIN, get_string_or(crash, "detail", ""));
  FOR_EACH_ITEM (item, crash, "evidence") {
    g_autofree char *text = g_strconcat(get_string_or(item, "text", ""),
                                        get_flag(item, "inferred") ? " (inferred)" : "", NULL);
    page_field(page, "", STYLE_PLAIN, text);
  }
  if (get_string(crash, "message"))
    page_field(page, "Message", STYLE_WARNING, get_string(crash, "message"));

  const json_t *signature = json_object_get(report, "signature");
  g_autofree char *text = signature_text(get_string_or(signature, "id", ""),
                                         get_string_or(crash, "kind", ""), signature);
  if (get_string(signature, "id")) page_field(page, "Signature", STYLE_PLAIN, text);
}

static void render_live_facts(Page *page, const json_t *process) {
  if (!get_string(process, "time")) return;
  g_autofree char *memory = text_size(get_integer(process, "resident_bytes"));
  const char *cgroup = get_string_or(process, "cgroup", "/");
  bool has_cgroup = strcmp(cgroup, "/") != 0;
  g_autofree char *text =
      g_strdup_printf("at %s, with %s of memory in use%s%s", get_string(process, "time"), memory,
                      has_cgroup ? ", in the cgroup " : "", has_cgroup ? cgroup : "");
  page_field(page, "", STYLE_PLAIN, text);
}

static void render_process(Page *page, const json_t *report) {
  const json_t *process = json_object_get(report, "process");
  long long threads = get_integer(process, "thread_count");
  long long stacks = 0;
  FOR_EACH_ITEM (item, report, "threads") stacks = MAX(stacks, get_integer(item, "group") + 1);

  g_autofree char *count = text_count(threads);
  g_autoptr(GString) text = g_string_new(program_name(report));
  if (get_string(process, "started_as"))
    g_string_append_printf(text, " (a link to %s)", get_string_or(process, "executable", "?"));
  if (get_integer(process, "pid"))
    g_string_append_printf(text, ", pid %lld", get_integer(process, "pid"));
  if (get_integer(process, "outer_pid"))
    g_string_append_printf(text, " (%lld outside its namespace)",
                           get_integer(process, "outer_pid"));
  g_string_append_printf(text, ", %s, %s thread%s", get_string_or(process, "arch", "?"), count,
                         plural(threads));
  if (threads > 1 && (size_t)threads == count_items(report, "threads") &&
      !count_items(report, "outlines"))
    g_string_append_printf(text, " in %lld distinct stacks", stacks);
  page_field(page, "Process", STYLE_PLAIN, text->str);
  render_live_facts(page, process);

  g_string_truncate(text, 0);
  FOR_EACH_ITEM (item, process, "command_line") {
    const char *word = string_or_empty(item);
    g_autofree char *quoted =
        *word && !strpbrk(word, " \"'$&;|<>*?()`#") ? NULL : g_shell_quote(word);
    g_string_append_printf(text, "%s%s", text->len ? " " : "", quoted ? quoted : word);
  }
  if (text->len) page_field(page, "Command", STYLE_PLAIN, text->str);
  FOR_EACH_ITEM (item, process, "environment")
    if (json_is_string(item))
      page_field(page, item_index ? "" : "Env", STYLE_PLAIN, json_string_value(item));
}

static void render_inputs(Page *page, const json_t *report) {
  static const char *const statuses[][2] = {{"verified", NULL},
                                            {"unverified", "unverified"},
                                            {"mismatch", "of another build"},
                                            {"missing", "missing"}};
  const json_t *process = json_object_get(report, "process");
  g_autoptr(GString) text = g_string_new(!get_flag(process, "core_complete") ? "core truncated"
                                         : get_flag(process, "core_shrunk")  ? "core shrunk"
                                                                             : "core complete");
  for (size_t i = 0; i < G_N_ELEMENTS(statuses); i++) {
    size_t count = 0;
    size_t files = 0;
    FOR_EACH_ITEM (module, report, "modules") {
      if (get_flag(module, "generated")) continue;
      files++;
      count += has_value(module, "file", statuses[i][0]);
    }
    if (!statuses[i][1])
      g_string_append_printf(text, "; %zu of %zu modules verified by build-id", count, files);
    else if (count)
      g_string_append_printf(text, ", %zu %s", count, statuses[i][1]);
  }
  page_field(page, "Inputs", STYLE_PLAIN, text->str);
}

void render_warnings(Page *page, const json_t *report) {
  FOR_EACH_ITEM (warning, report, "warnings")
    page_field(page, "Warning", STYLE_WARNING, get_string_or(warning, "message", ""));
}

void render_summary(Page *page, const json_t *report) {
  render_cause(page, report);
  render_summary_sections(page, report);
  render_process(page, report);
  render_inputs(page, report);
  render_warnings(page, report);
}

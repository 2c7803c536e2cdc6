#include "sweep_files.h"

#include <unistd.h>

#include "coreinspect/base/text.h"
#include "coreinspect/render/score.h"
#include "coreinspect/render/tree.h"
#include "output.h"

#define SWEEP_SUFFIX "-sweep.json"

enum { LONGEST_PASS_NAME = 60 };

typedef void (*Writer)(GString *out, const json_t *tree);

static bool write_file(const Options *options, const char *name, const char *suffix, Writer write,
                       const json_t *tree, GError **error) {
  g_autofree char *path = g_strconcat(options->score.directory, "/", name, suffix, NULL);
  g_autoptr(GString) text = g_string_new(NULL);
  write(text, tree);
  return output_write(options, path, text, error);
}

static void write_json(GString *out, const json_t *sweep) {
  render_bisection(out, sweep, &(RenderOptions){.format = FORMAT_JSON});
}

/* The paths of the files whose names match a regular expression, in order. */
static GPtrArray *list_files(const char *directory, const char *pattern) {
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GDir) files = g_dir_open(directory, 0, NULL);
  for (const char *name; files && (name = g_dir_read_name(files));) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    if (g_regex_match_simple(pattern, name, G_REGEX_RAW, 0) &&
        g_file_test(path, G_FILE_TEST_IS_REGULAR))
      g_ptr_array_add(paths, g_steal_pointer(&path));
  }
  g_ptr_array_sort(paths, text_compare_elements);
  return paths;
}

/* As Dexter's: status-NAME-012-0_5714-SROAPass.txt */
static char *status_name(const char *name, const json_t *sweep, const json_t *step) {
  const json_t *score = json_object_get(step, "score");
  g_autofree char *widest = g_strdup_printf("%lld", get_integer(sweep, "pass_count"));
  g_autofree char *number =
      json_is_number(score) ? g_strdup_printf("%.4f", json_number_value(score)) : g_strdup("none");
  g_autofree char *pass =
      g_strndup(get_string_or(json_object_get(step, "pass"), "name", ""), LONGEST_PASS_NAME);
  return g_strdup_printf("status-%s-%0*lld-%s%s%s", name, (int)strlen(widest),
                         get_integer(step, "limit"), g_strdelimit(number, ".", '_'),
                         *pass ? "-" : "",
                         g_strcanon(pass, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-", '_'));
}

static bool write_status_files(const Options *options, const char *name, const json_t *sweep,
                               GError **error) {
  g_autofree char *literal = g_regex_escape_string(name, -1);
  g_autofree char *pattern =
      g_strdup_printf("^status-%s-\\d+-(\\d_\\d{4}|none)(-.*)?\\.txt$", literal);
  g_autoptr(GPtrArray) stale = list_files(options->score.directory, pattern);
  for (guint i = 0; i < stale->len; i++) unlink(stale->pdata[i]);
  FOR_EACH_ITEM (step, sweep, "steps") {
    g_autofree char *file = get_flag(step, "state_changed") ? status_name(name, sweep, step) : NULL;
    if (file && !write_file(options, file, ".txt", render_status, step, error)) return false;
  }
  return true;
}

static bool write_overall_tables(const Options *options, GError **error) {
  g_autoptr(GPtrArray) paths = list_files(options->score.directory, SWEEP_SUFFIX "$");
  g_autoptr(json_t) sweeps = json_array();
  for (guint i = 0; i < paths->len; i++) {
    g_autoptr(json_t) sweep = json_load_file(paths->pdata[i], 0, NULL);
    if (count_items(sweep, "steps")) json_array_append(sweeps, sweep);
  }
  return write_file(options, "overall", "-pass-summary.csv", render_pass_summary_table, sweeps,
                    error) &&
         write_file(options, "summary", ".csv", render_summary_table, sweeps, error);
}

bool sweep_files_write(const Options *options, const char *name, json_t *sweep, GError **error) {
  g_autoptr(json_t) alone = json_pack("[O]", sweep);
  return write_file(options, name, SWEEP_SUFFIX, write_json, sweep, error) &&
         write_file(options, name, "-per_pass_score.csv", render_per_pass_table, sweep, error) &&
         write_file(options, name, "-pass-summary.csv", render_pass_summary_table, alone, error) &&
         write_file(options, name, "-score.svg", render_score_chart, sweep, error) &&
         write_status_files(options, name, sweep, error) && write_overall_tables(options, error);
}

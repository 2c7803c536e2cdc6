#include <string.h>

#include "bisect/boundary.h"
#include "coreinspect/bisect/passes.h"
#include "coreinspect/score/annotations.h"
#include "properties.h"

#define PICK(random, choices) (choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))]

typedef struct {
  Verdict verdicts[300];
  unsigned asked;
} Limits;

static Verdict judge(void *data, unsigned limit) {
  Limits *limits = data;
  limits->asked++;
  return limits->verdicts[limit];
}

static void search_ends_at_a_true_boundary(GRand *random) {
  Limits limits = {.asked = 0};
  unsigned last = g_rand_int_range(random, 1, G_N_ELEMENTS(limits.verdicts));
  unsigned first_bad = g_rand_int_range(random, 1, (int)last + 1);
  double unknown = g_rand_boolean(random) ? 0 : g_rand_double(random);
  for (unsigned i = 0; i <= last; i++) {
    limits.verdicts[i] = i < first_bad ? VERDICT_GOOD : VERDICT_BAD;
    if (i > 0 && i < last && g_rand_double(random) < unknown) limits.verdicts[i] = VERDICT_UNKNOWN;
  }
  Boundary boundary = {0, last};
  g_assert_true(boundary_narrow(&boundary, judge, &limits));
  g_assert_cmpint(limits.verdicts[boundary.good], ==, VERDICT_GOOD);
  g_assert_cmpint(limits.verdicts[boundary.bad], ==, VERDICT_BAD);
  unsigned left_unknown = 0;
  for (unsigned i = boundary.good + 1; i < boundary.bad; i++)
    left_unknown += limits.verdicts[i] == VERDICT_UNKNOWN;
  g_assert_cmpuint(left_unknown, >=, MIN(boundary.bad - boundary.good - 1, BOUNDARY_MAX_PROBES));
  if (unknown == 0) g_assert_cmpuint(limits.asked, <=, g_bit_storage(last));
}

static GString *write_watch(GRand *random, GString *expected, unsigned line) {
  static const char *const gaps[] = {"", " ", "\t", "\n// ", "\r\n * ", "\r"};
  static const char *const pieces[][2] = {
      {"a", "a"},     {")", ")"},     {"\\'", "'"},
      {"\"", "\""},   {"\\\\", "\\"}, {", ", ", "},
      {"\\x41", "A"}, {"é", "é"},     {"DexLabel(", "DexLabel("}};
  g_autoptr(GString) literal = g_string_new("'");
  for (int count = g_rand_int_range(random, 0, 8); count; count--) {
    const char *const *piece = PICK(random, pieces);
    g_string_append(literal, piece[0]);
    g_string_append(expected, piece[1]);
  }
  g_string_append_c(literal, '\'');
  g_autofree char *offset = g_strdup_printf("%u", line);
  const char *tokens[] = {"'n'",   ",", literal->str, ",",    "on_line", "=", "ref", "(",
                          "'top'", ")", "+",          offset, "-",       "1", ")"};
  GString *text = g_string_new("int n; // DexLabel('top')\n// DexExpectWatchValue(");
  for (size_t i = 0; i < G_N_ELEMENTS(tokens); i++)
    g_string_append(g_string_append(text, PICK(random, gaps)), tokens[i]);
  return text;
}

static void annotations_read_back_in_any_layout(GRand *random) {
  g_autoptr(GString) expected = g_string_new(NULL);
  unsigned line = g_rand_int_range(random, 1, 1000);
  g_autoptr(GString) text = write_watch(random, expected, line);
  g_autoptr(GPtrArray) annotations = annotations_create();
  g_assert_true(annotations_parse(annotations, "a.c", text->str, NULL));
  g_assert_cmpuint(annotations->len, ==, 1);
  const Annotation *watch = annotations->pdata[0];
  g_assert_cmpstr(watch->expected, ==, expected->str);
  g_assert_cmpuint(watch->line, ==, 2);
  g_assert_cmpuint(watch->from_line, ==, line);
  g_assert_cmpuint(watch->to_line, ==, line);
}

static void damaged_annotations_are_read_or_refused(GRand *random) {
  static const char marks[] = "()[]{},:='\"\\+-.\n 9x";
  g_autoptr(GString) text = g_string_new(
      "DexLabel(1) DexExpectWatchValue('f', 1.5, float_range=0.5, to_line=ref(1) + 2)\n"
      "DexExpectProgramState({'frames': [{'location': {'lineno': 9}, 'watches': {'n': '3', "
      "'m': {'value': 1, 'could_evaluate': True}}}]}, times=1) DexUnreachable(from_line=2)");
  for (int count = g_rand_int_range(random, 1, 4); count; count--)
    text->str[g_rand_int_range(random, 0, (int)text->len)] = PICK(random, marks);
  g_autoptr(GPtrArray) annotations = annotations_create();
  g_autoptr(GError) error = NULL;
  bool is_read = annotations_parse(annotations, "a.c", text->str, &error);
  g_assert_true(is_read ? !error : g_str_has_prefix(error->message, "a.c:"));
}

/* The forms of clang 14, 19 and 22, in runs that must stay together. */
static void passes_are_read_in_every_form(GRand *random) {
  static const char *const forms[][2][4] = {
      {{"GlobalOptPass", "[module]", "module", NULL}},
      {{"InlinerPass", "(f, _ZN1a1gEv)", "SCC", "f, a::g"}},
      {{"sroa", "loop", "function", "loop"}},
      {{"licm", "loop %<unnamed loop> in function h", "loop", "h"}},
      {{"Fold on demand", "function (_Z1ki)", "function", "k"}},
      {{"LCSSAPass", "f", "function", "f"},
       {"LICMPass", "Parallel Loop at depth 1 containing: %4<header>\n  Loop at depth 2", "loop",
        "f"}},
      {{"Loop Strength Reduction", "loop", "loop", "g"},
       {"mergeicmps", "function (g)", "function", "g"}},
  };
  g_autoptr(GPtrArray) written = g_ptr_array_new();
  g_autoptr(GString) output = g_string_new("a.c:1:1: warning: on purpose\n");
  for (int count = g_rand_int_range(random, 0, 20); count; count--) {
    const char *const(*run)[4] = PICK(random, forms);
    for (int i = 0; i < 2 && run[i][0]; i++) {
      g_ptr_array_add(written, (void *)run[i]);
      g_string_append_printf(output, "BISECT: running pass (%u) %s on %s\n", written->len,
                             run[i][0], run[i][1]);
    }
  }
  g_string_append_printf(output, "BISECT: NOT running pass (%u) sroa on f", written->len + 1);
  g_autoptr(GArray) passes = passes_create();
  passes_parse(passes, 0, output->str, NULL);
  g_assert_cmpuint(passes->len, ==, written->len);
  for (guint i = 0; i < passes->len; i++) {
    const Pass *pass = &g_array_index(passes, Pass, i);
    const char *const *form = written->pdata[i];
    g_assert_cmpstr(pass->name, ==, form[0]);
    g_assert_cmpstr(pass->kind, ==, form[2]);
    g_assert_cmpstr(pass->function, ==, form[3]);
  }
}

void add_score_properties(void) {
  add_property("/score/search-ends-at-a-boundary", search_ends_at_a_true_boundary, ROUNDS);
  add_property("/score/annotations-read-back", annotations_read_back_in_any_layout, ROUNDS);
  add_property("/score/damaged-annotations", damaged_annotations_are_read_or_refused, ROUNDS);
  add_property("/score/passes-in-every-form", passes_are_read_in_every_form, ROUNDS);
}

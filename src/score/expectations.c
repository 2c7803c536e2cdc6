#include "coreinspect/score/expectations.h"

#include <math.h>

#include "coreinspect/base/text.h"
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/expr/expr.h"
#include "coreinspect/value/container.h"

static const struct {
  const char *name;
  unsigned penalty;
} results[] = {
    [CHECK_MET] = {"met", 0},
    [CHECK_SKIPPED] = {"skipped", 0},
    [CHECK_OPTIMIZED_OUT] = {"optimized-out", 3},
    [CHECK_UNREADABLE] = {"unreadable", 4},
    [CHECK_NOT_EVALUATED] = {"not-evaluated", 5},
    [CHECK_NOT_SEEN] = {"not-seen", 6},
    [CHECK_WRONG] = {"wrong-value", 7},
    [CHECK_STATE_DIFFERS] = {"state-differs", 4},
    [CHECK_REACHED] = {"reached", 4},
};

const char *check_result_name(CheckResult result) { return results[result].name; }

bool frame_is_in_file(const SourceFrame *frame, const char *path) {
  return frame->file && strcmp(path_basename(frame->file), path_basename(path)) == 0;
}

typedef struct {
  Value value;
  CheckResult failure; /* CHECK_MET if it was read */
  char *text;          /* the value, or else why there is none */
} Watch;

static void watch_clear(Watch *watch) { g_free(watch->text); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Watch, watch_clear)

static CheckResult failure_for(Absence absence) {
  switch (absence) {
    case PRESENT: return CHECK_MET;
    case ABSENT_OPTIMIZED_OUT:
    case ABSENT_NOT_SAVED: return CHECK_OPTIMIZED_OUT;
    case ABSENT_NOT_DUMPED:
    case ABSENT_TRUNCATED:
    case ABSENT_LEFT_OUT:
    case ABSENT_UNMAPPED:
    case ABSENT_NULL_POINTER:
    case ABSENT_NOT_ALLOCATED:
    case ABSENT_CORRUPT: return CHECK_UNREADABLE;
    default: return CHECK_NOT_EVALUATED;
  }
}

static Watch watch_read(Inspector *inspector, Position position, const char *expression) {
  FormatOptions options = {.limits = LIMITS_FOR_PRINT};
  /* A local that is gone must not be taken for a library's global of the same name. */
  Evaluation evaluation = {inspector, position, .module = position.frame->site->module,
                           .format = &options};
  SyntaxError mistake = {0};
  g_autoptr(Expr) expr = expr_parse(expression, &evaluation, &mistake);
  if (!expr) return (Watch){.failure = CHECK_NOT_EVALUATED, .text = mistake.message};
  Value value = expr_evaluate(expr, &evaluation);
  /* A literal lives in the expression, which ends here. */
  if (!value.absence && value.form == VALUE_TEXT)
    value = value_from_text(inspector, value.text, value.size);
  g_autoptr(GString) text = g_string_new(NULL);
  Absence absence = value_format(inspector, value, &options, text).absence;
  if (!absence) return (Watch){value, CHECK_MET, g_strdup(text->str)};
  return (Watch){value, failure_for(absence),
                 value.absence == ABSENT_INVALID && value.text
                     ? g_strdup(value.text)
                     : g_strdelimit(g_strdup(absence_code(absence)), "-", ' ')};
}

static bool real_matches(Inspector *inspector, Value value, const char *expected, double range) {
  long double actual = 0;
  char *end = NULL;
  long double wanted = strtold(expected, &end);
  if (!*expected || *end || value_real(inspector, value, &actual)) return false;
  uint64_t size = type_size(value.type);
  wanted = size == sizeof(float) ? (float)wanted : size == sizeof(double) ? (double)wanted : wanted;
  return actual == wanted || fabsl(actual - wanted) <= range;
}

static bool integer_matches(Inspector *inspector, Value value, const char *expected) {
  WideWord actual = 0;
  bool is_negative = *expected == '-';
  const char *digits = expected + is_negative;
  bool is_hex = g_str_has_prefix(digits, "0x");
  guint64 wanted = 0;
  return g_ascii_string_to_unsigned(digits + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, G_MAXUINT64,
                                    &wanted, NULL) &&
         !value_wide_integer(inspector, value, &actual) &&
         actual == (is_negative ? -(WideWord)wanted : wanted);
}

/* Annotations hold the text of the debugger that they were written for, which pads pointers, prints
 * 0.1f as 0.100000001 and a character without its code. So scalars also match by what they mean. */
static bool value_matches(Inspector *inspector, const Watch *watch, const char *expected,
                          double range) {
  if (strcmp(watch->text, expected) == 0) return true;
  Value value = value_referent(inspector, watch->value);
  if (!value.type) return false;
  if (type_kind(value.type) == TYPE_FLOAT) return real_matches(inspector, value, expected, range);
  if (type_is_character(value.type) && g_strcmp0(strchr(watch->text, '\''), expected) == 0)
    return true;
  return integer_matches(inspector, value, expected);
}

static const char *type_of(const Watch *watch) {
  return watch->value.type ? type_name(watch->value.type) : "of no known type";
}

static bool is_at_lines(const Annotation *annotation, const SourceFrame *frame) {
  return frame_is_in_file(frame, annotation->source) && frame->line >= annotation->from_line &&
         frame->line <= annotation->to_line;
}

static char *describe_place(const char *subject, const SourceFrame *frame) {
  return frame->file && frame->line
             ? g_strdup_printf("%s is at %s:%u", subject, path_basename(frame->file), frame->line)
             : g_strdup_printf("%s has no line", subject);
}

static Check check_watch(const Annotation *annotation, Inspector *inspector, Position stop) {
  if (!is_at_lines(annotation, stop.source))
    return (Check){CHECK_NOT_SEEN, .detail = describe_place("the stop", stop.source)};
  g_auto(Watch) watch = watch_read(inspector, stop, annotation->expression);
  if (watch.failure) return (Check){watch.failure, .detail = g_steal_pointer(&watch.text)};
  if (annotation->kind == EXPECT_TYPE)
    return names_are_equal(type_of(&watch), annotation->expected)
               ? (Check){.result = CHECK_MET}
               : (Check){CHECK_WRONG, .detail = g_strconcat("the type is ", type_of(&watch), NULL)};
  return value_matches(inspector, &watch, annotation->expected, annotation->float_range)
             ? (Check){.result = CHECK_MET}
             : (Check){CHECK_WRONG, .has_value = true, .value = watch.value};
}

static bool location_matches(const json_t *location, const SourceFrame *frame) {
  const char *path = json_string_value(json_object_get(location, "path"));
  const json_t *line = json_object_get(location, "lineno");
  const json_t *column = json_object_get(location, "column");
  return (!path || frame_is_in_file(frame, path)) &&
         (!line || json_integer_value(line) == frame->line) &&
         (!column || json_integer_value(column) == frame->column);
}

static bool flag_matches(const json_t *wanted, const char *name, bool actual) {
  const json_t *flag = json_object_get(wanted, name);
  return !flag || json_is_true(flag) == actual;
}

/* Leaves `check` as it is if the watch is as wanted. */
static void compare_watch(Check *check, Inspector *inspector, Position position,
                          const char *expression, const json_t *wanted) {
  g_auto(Watch) watch = watch_read(inspector, position, expression);
  const char *value = json_string_value(json_object_get(wanted, "value"));
  const char *type = json_string_value(json_object_get(wanted, "type_name"));
  bool is_wrong = value && !watch.failure && !value_matches(inspector, &watch, value, -1);
  g_autofree char *difference = NULL;
  if (is_wrong) {
    *check = (Check){.has_value = true, .value = watch.value};
    difference = g_strconcat("should be ", value, NULL);
  } else if (type && watch.value.type && !names_are_equal(type_of(&watch), type)) {
    difference = g_strdup_printf("is %s, not %s", type_of(&watch), type);
  } else if ((value && watch.failure) || (type && !watch.value.type) ||
             !flag_matches(wanted, "could_evaluate", watch.failure != CHECK_NOT_EVALUATED) ||
             !flag_matches(wanted, "is_optimized_away", watch.failure == CHECK_OPTIMIZED_OUT) ||
             !flag_matches(wanted, "is_irretrievable", watch.failure == CHECK_UNREADABLE)) {
    difference = watch.failure ? g_strdup_printf("cannot be read (%s)", watch.text)
                               : g_strdup("can be read");
  }
  if (difference)
    check->detail =
        g_strdup_printf("%s in frame %u %s", expression, position_number(position), difference);
}

static Check check_state(const Annotation *annotation, Inspector *inspector, Position stop) {
  Check check = {.result = CHECK_MET};
  for (size_t i = 0; i < json_array_size(annotation->frames) && !check.detail; i++) {
    const json_t *wanted = json_array_get(annotation->frames, i);
    uint32_t number = position_number(stop) + i;
    g_autofree char *name = g_strdup_printf("frame %u", number);
    if (number >= stack_depth(stop.stack)) {
      check.detail = g_strconcat("the stack has no ", name, NULL);
      break;
    }
    Position position = position_at(stop.stack, number);
    if (!location_matches(json_object_get(wanted, "location"), position.source))
      check.detail = describe_place(name, position.source);
    const char *expression = NULL;
    json_t *watch = NULL;
    json_object_foreach(json_object_get(wanted, "watches"), expression, watch) {
      if (!check.detail) compare_watch(&check, inspector, position, expression, watch);
    }
  }
  if (annotation->must_not_match) {
    bool matches = !check.detail;
    check_clear(&check);
    check = (Check){.detail = matches ? g_strdup("it matches, although times is 0") : NULL};
  }
  check.result = check.detail ? CHECK_STATE_DIFFERS : CHECK_MET;
  return check;
}

Check annotation_check(const Annotation *annotation, Inspector *inspector, Position stop) {
  Check check = {.result = CHECK_MET};
  CheckResult worst = CHECK_WRONG;
  switch (annotation->kind) {
    case EXPECT_VALUE:
    case EXPECT_TYPE: check = check_watch(annotation, inspector, stop); break;
    case EXPECT_STATE:
      check = check_state(annotation, inspector, stop);
      worst = CHECK_STATE_DIFFERS;
      break;
    case EXPECT_UNREACHABLE:
      if (is_at_lines(annotation, stop.source))
        check = (Check){CHECK_REACHED, .detail = describe_place("the stop", stop.source)};
      worst = CHECK_REACHED;
      break;
    case EXPECT_STEPS: return (Check){CHECK_SKIPPED, .detail = g_strdup(annotation->why_skipped)};
  }
  check.penalty = results[check.result].penalty;
  check.maximum = results[worst].penalty;
  return check;
}

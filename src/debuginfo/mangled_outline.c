/* Follows the Itanium ABI's grammar just far enough to tell where each part ends. */
#include "mangled_outline.h"

#include <glib.h>
#include <string.h>

typedef struct {
  const char *at, *copied; /* what lies between the two is still to be added to `outline` */
  GString *outline;
  unsigned kept;
  bool is_in_part, has_left_out, failed;
  bool is_from_gcc; /* which ends no scope of a dependent name with an E */
} Parser;

typedef void (*Rule)(Parser *p);
static void type(Parser *p), name(Parser *p), expression(Parser *p), argument(Parser *p);

static bool sees(const Parser *p, const char *letters) { return *p->at && strchr(letters, *p->at); }
static bool sees_digit(const Parser *p) { return g_ascii_isdigit(*p->at); }

static bool take(Parser *p, const char *text) {
  if (p->failed || !g_str_has_prefix(p->at, text)) return false;
  p->at += strlen(text);
  return true;
}

/* `first` and then one of `seconds`. */
static bool take_pair(Parser *p, char first, const char *seconds) {
  if (p->failed || *p->at != first || !p->at[1] || !strchr(seconds, p->at[1])) return false;
  p->at += 2;
  return true;
}

static void fail(Parser *p) {
  p->failed = true;
  p->at += strlen(p->at);
}

static void skip(Parser *p, size_t count) {
  if (strnlen(p->at, count) < count) return fail(p);
  p->at += count;
}

static void skip_past(Parser *p, const char *ends) { skip(p, strcspn(p->at, ends) + 1); }

static void until(Parser *p, const char *end, Rule rule) {
  while (!p->failed && !take(p, end)) rule(p);
}

static void replace(Parser *p, const char *start, const char *replacement) {
  if (p->is_in_part) return;
  g_string_append(g_string_append_len(p->outline, p->copied, start - p->copied), replacement);
  p->copied = p->at;
}

static void leave_out(Parser *p, Rule rule, const char *replacement) {
  if (p->is_in_part) return rule(p);
  const char *start = p->at;
  p->is_in_part = true;
  rule(p);
  p->is_in_part = false;
  if (p->kept) {
    p->kept--;
    return;
  }
  p->has_left_out = true;
  replace(p, start, replacement);
}

static void identifier(Parser *p) {
  if (!sees_digit(p)) return fail(p);
  skip(p, g_ascii_strtoull(p->at, (char **)&p->at, 10));
}

static void argument_list(Parser *p) { until(p, "E", argument); }

static void any_arguments(Parser *p) {
  if (take(p, "I")) leave_out(p, argument_list, "3...E");
}

/* S_ and T_ count earlier parts, and would name the wrong one once some are gone. */
static void back_reference(Parser *p) {
  if (p->has_left_out && !p->is_in_part) return fail(p);
  if (take(p, "TL")) skip_past(p, "_");
  skip_past(p, "_");
}

static void parameters(Parser *p) {
  while (*p->at && *p->at != 'E') argument(p);
}

static void operator_name(Parser *p) {
  if (take(p, "cv")) return g_ascii_islower(*p->at) ? type(p) : leave_out(p, type, "3...");
  if (take(p, "li") || take_pair(p, 'v', "0123456789")) return identifier(p);
  g_ascii_islower(*p->at) ? skip(p, 2) : fail(p);
}

static void component(Parser *p) {
  const char *start = p->at;
  /* The marks of a friend and of an explicit `this`. */
  if (take(p, "F") || take(p, "H")) return replace(p, start, "");
  if (take(p, "M") || take_pair(p, 'S', "tabsiod") || take_pair(p, 'C', "12345") ||
      take_pair(p, 'D', "01245"))
    return;
  if (take(p, "CI")) {
    skip(p, 1);
    return leave_out(p, type, "v");
  }
  if (take(p, "B") || take(p, "L") || take(p, "WP") || take(p, "W") || sees_digit(p))
    return identifier(p);
  if (take(p, "DC")) return until(p, "E", identifier);
  if (take(p, "Ul")) leave_out(p, parameters, "z");
  if (*start == 'U') return skip_past(p, "_");
  if (sees(p, "ST")) return back_reference(p);
  if (sees(p, "I")) return any_arguments(p);
  sees(p, "D") ? type(p) : operator_name(p);
}

static void encoding(Parser *p) {
  name(p);
  leave_out(p, parameters, "");
}

static void local_name(Parser *p) {
  encoding(p);
  if (!take(p, "E")) fail(p);
  if (p->at[0] == 'd' && (p->at[1] == '_' || g_ascii_isdigit(p->at[1]))) skip_past(p, "_");
  if (!take(p, "s")) name(p);
  if (take(p, "__"))
    skip_past(p, "_");
  else
    take_pair(p, '_', "0123456789");
}

static void name(Parser *p) {
  if (take(p, "Z")) return local_name(p);
  if (take(p, "N")) {
    p->at += strspn(p->at, "rVKRO");
    return until(p, "E", component);
  }
  take(p, "St");
  while (sees(p, "W")) component(p);
  do component(p);
  while (sees(p, "B"));
  any_arguments(p);
}

static void function_part(Parser *p) {
  if (*p->at == 'Y' || (sees(p, "RO") && p->at[1] == 'E')) return skip(p, 1);
  type(p);
}

static void dimension(Parser *p) {
  if (!sees_digit(p) && !sees(p, "_")) expression(p);
  skip_past(p, "_");
}

static void type_after_d(Parser *p) {
  if (take_pair(p, 'D', "tT")) return until(p, "E", expression);
  if (take_pair(p, 'D', "kK")) return name(p);
  if (take(p, "DF")) return skip_past(p, "_xb");
  if (take_pair(p, 'D', "BU")) return dimension(p);
  if (take(p, "DO"))
    until(p, "E", expression);
  else if (take(p, "Dw"))
    argument_list(p);
  else if (take(p, "Dv_") || take(p, "Dv"))
    dimension(p);
  else if (!take_pair(p, 'D', "pox"))
    return skip(p, 2);
  type(p);
}

static void type(Parser *p) {
  p->at += strspn(p->at, "rVKPROCG");
  if (take(p, "F")) return until(p, "E", function_part);
  if (sees(p, "D")) return type_after_d(p);
  if (take(p, "u")) return name(p);
  if (g_ascii_islower(*p->at)) return skip(p, 1);
  if (take(p, "A")) {
    dimension(p);
  } else if (take(p, "M")) {
    type(p);
  } else if (sees(p, "U") && g_ascii_isdigit(p->at[1])) {
    skip(p, 1);
    name(p);
  } else {
    take_pair(p, 'T', "sue");
    return name(p);
  }
  type(p);
}

static void literal(Parser *p) {
  take(p, "_Z") ? encoding(p) : type(p);
  skip_past(p, "E");
}

/* A template parameter's declaration and a constraint stand among the arguments. */
static void argument(Parser *p) {
  if (take(p, "X")) return until(p, "E", expression);
  if (take(p, "L")) return literal(p);
  if (take(p, "J") || take(p, "Tt")) return argument_list(p);
  if (take(p, "Q")) return expression(p);
  if (take_pair(p, 'T', "yp")) return;
  take_pair(p, 'T', "nk");
  type(p);
}

static void requirement(Parser *p) {
  if (take(p, "T") || take(p, "R")) return type(p);
  if (take(p, "N")) return;
  take(p, "X") || take(p, "Q") ? expression(p) : fail(p);
}

/* What follows the two letters of an operator, where that is not two expressions. */
static const char *operands_of(const char *code) {
  static const struct {
    const char *codes, *operands;
  } forms[] = {
      {"ps ng ad de co nt pp mm sz az te nx sp sZ tw dl da aw gs", "e"},
      {"qu dX", "eee"},
      {"cl cp il pi", "E"},
      {"tl", "tE"},
      {"ti st at dn", "t"},
      {"dc sc cc rc cv sr", "te"},
      {"nw na", "_tn"},
      {"fl fr", "oe"},
      {"fL fR", "oee"},
      {"so mc", "te."},
      {"on", "oa"},
      {"sP", "A"},
      {"rq", "R"},
      {"rQ", "TR"},
      {"tr", ""},
  };
  const char letters[] = {code[0], code[1], '\0'};
  for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
    if (strstr(forms[i].codes, letters)) return forms[i].operands;
  return "ee";
}

static void operand(Parser *p, char form) {
  switch (form) {
    case 'e': return expression(p);
    case 'E': return until(p, "E", expression);
    case '_': return until(p, "_", expression);
    case 't': return type(p);
    case 'T': return until(p, "_", type);
    case 'a': return any_arguments(p);
    case 'A': return argument_list(p);
    case 'o': return operator_name(p);
    case 'R': return until(p, "E", requirement);
    case 'n': return take(p, "E") ? (void)0 : expression(p);
    default: return skip_past(p, "E");
  }
}

static void expression(Parser *p) {
  if (take(p, "L")) return literal(p);
  if (sees_digit(p) || sees(p, "T")) return name(p);
  if (take(p, "_")) return until(p, "E", expression); /* of a conversion */
  if (take(p, "fpT")) return;
  if (take(p, "fp") || (g_str_has_prefix(p->at, "fL") && g_ascii_isdigit(p->at[2])))
    return skip_past(p, "_");
  if (take(p, "pp_") || take(p, "mm_")) return expression(p);
  if (take(p, "u")) {
    identifier(p);
    return argument_list(p);
  }
  if (!p->is_from_gcc && g_str_has_prefix(p->at, "sr") && g_ascii_isdigit(p->at[2])) {
    skip(p, 2);
    until(p, "E", name);
    return expression(p);
  }
  if (!g_ascii_islower(*p->at)) return fail(p);
  const char *operands = operands_of(p->at);
  skip(p, 2);
  while (*operands && !p->failed) operand(p, *operands++);
}

static void symbol(Parser *p) {
  if (!take(p, "_Z")) return fail(p);
  if (take_pair(p, 'T', "VTIS")) return type(p);
  if (take(p, "Tv")) {
    skip_past(p, "_");
    skip_past(p, "_");
  } else if (take(p, "Th")) {
    skip_past(p, "_");
  } else if (!take(p, "GV")) {
    take_pair(p, 'T', "HW");
  }
  encoding(p);
}

char *mangled_outline(const char *mangled, bool is_type, unsigned kept) {
  for (int is_from_gcc = 0; is_from_gcc < 2; is_from_gcc++) {
    Parser p = {mangled, mangled, g_string_new(NULL), kept, .is_from_gcc = is_from_gcc};
    is_type ? type(&p) : symbol(&p);
    replace(&p, p.at, "");
    char *outline = g_string_free(p.outline, p.failed || *p.at);
    if (outline) return outline;
  }
  return NULL;
}

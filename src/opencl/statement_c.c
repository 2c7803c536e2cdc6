/* A call in C or C++, and the left side of its assignment. */
#include "tokens.h"

#define KEYWORDS "if else for while do switch return sizeof case"
#define CASTS "static_cast reinterpret_cast const_cast"

/* Indexes of tokens. */
typedef struct {
  int name, open, close;
  int declared; /* the variable in "Buffer weights(...)", or -1 */
} Call;

static bool is_name(const GArray *tokens, int index) {
  return token_at(tokens, index)->is_word && !token_is(tokens, index, KEYWORDS);
}

static bool call_at(const GArray *tokens, int name, bool may_declare, Call *call) {
  int at = name + 1;
  if (!is_name(tokens, name)) return false;
  if (token_is(tokens, at, "<")) at = token_partner(tokens, at) + 1;
  if (at == 0) return false;
  int declared = may_declare && is_name(tokens, at) ? at++ : -1;
  if (!token_is(tokens, at, may_declare ? "( {" : "(")) return false;
  *call = (Call){name, at, token_partner(tokens, at), declared};
  return call->close > 0;
}

static bool is_callee(const GArray *tokens, int index, const char *callee) {
  static const char *const creators =
      "clCreateBuffer clCreateBufferWithProperties clCreateSubBuffer clCreateImage "
      "clCreateImageWithProperties clCreateImage2D clCreateImage3D";
  return token_is(tokens, index, callee ? callee : creators);
}

/* Compilers place a call at its name, at one of its brackets or at the start of a macro around it.
 * So the one is taken that the column is in, or else the only one on the line. */
static bool find_named_call(const GArray *tokens, unsigned line, int anchor, const char *callee,
                            Call *found) {
  unsigned on_line = 0;
  bool has_anchor = false;
  for (int i = 0; i < (int)tokens->len && token_at(tokens, i)->line <= line; i++) {
    Call call;
    if (!is_callee(tokens, i, callee) || !call_at(tokens, i, callee, &call) ||
        token_at(tokens, call.close)->line < line)
      continue;
    on_line++;
    bool is_anchored = anchor >= call.name && anchor <= call.close;
    if (is_anchored || !has_anchor) *found = call;
    has_anchor |= is_anchored;
  }
  return has_anchor || on_line == 1;
}

/* The arguments of a macro may go on for lines after the one that all its code is placed at. */
static bool find_call_in_macro(const GArray *tokens, Call macro, const char *callee, Call *found) {
  unsigned count = 0;
  for (int i = macro.open; i < macro.close; i++)
    count += is_callee(tokens, i, callee) && call_at(tokens, i, callee, found);
  return count == 1;
}

static int find_anchor(const GArray *tokens, unsigned line, unsigned column) {
  for (int i = 0; i < (int)tokens->len; i++)
    if (token_at(tokens, i)->line == line && token_at(tokens, i)->column == column) return i;
  return -1;
}

/* Where "a.b[i]->c" starts, given its last token; or -1. */
static int start_of_path(const GArray *tokens, int at) {
  while (at >= 0) {
    if (token_is(tokens, at, ") ]")) {
      at = token_partner(tokens, at);
      bool is_subscript = token_is(tokens, at, "[");
      if (!is_name(tokens, at - 1) && !token_is(tokens, at - 1, is_subscript ? ") ]" : "]"))
        return at;
      at--;
    } else if (!is_name(tokens, at)) {
      break;
    } else if (token_is(tokens, at - 1, ". -> ::") &&
               (is_name(tokens, at - 2) || token_is(tokens, at - 2, ") ]"))) {
      at -= 2;
    } else {
      return at;
    }
  }
  return -1;
}

/* Grows [*first, *last] over what leaves the value as it is: casts, brackets and "new". */
static void include_wrapping(const GArray *tokens, int *first, int *last) {
  for (;;) {
    int before = *first - 1;
    bool is_bracketed = token_is(tokens, before, "(") && token_is(tokens, *last + 1, ")");
    int cast = token_is(tokens, before - 1, ">") ? token_partner(tokens, before - 1) - 1 : -1;
    int open = token_is(tokens, before, ")") ? token_partner(tokens, before) : -1;
    if (token_is(tokens, before, "new ::")) {
      *first = before;
    } else if (open >= 0 && !token_is(tokens, open - 1, "if for while")) {
      *first = open;
    } else if (is_bracketed && token_is(tokens, cast, CASTS)) {
      *first = cast;
      ++*last;
    } else if (is_bracketed && !is_name(tokens, before - 1) && !token_is(tokens, before - 1, ">")) {
      *first = before;
      ++*last;
    } else {
      return;
    }
  }
}

/* From an arm of "a ? b : c" to the token before the whole of it. */
static int before_conditional(const GArray *tokens, int at) {
  bool has_question = false;
  for (; at >= 0 && !token_is(tokens, at, "= return ( [ { } ; ,"); at--) {
    has_question |= token_is(tokens, at, "?");
    if (token_is(tokens, at, ") ]")) at = token_partner(tokens, at);
  }
  return has_question ? at : -1;
}

static char *left_side(const GArray *tokens, int equals) {
  int first = start_of_path(tokens, equals - 1);
  if (first < 0) return NULL;
  /* In "Buffer *p", the star belongs to the type. */
  int star = first;
  while (token_is(tokens, star - 1, "*")) star--;
  if (!is_name(tokens, star - 1) && !token_is(tokens, star - 1, ">")) first = star;
  return tokens_text(tokens, first, equals - 1);
}

static void find_target(const GArray *tokens, Call call, Statement *statement) {
  if (call.declared >= 0) {
    statement->target = tokens_text(tokens, call.declared, call.declared);
    return;
  }
  int first = start_of_path(tokens, call.name);
  int last = call.close;
  include_wrapping(tokens, &first, &last);
  if (!token_is(tokens, last + 1, "; , ) } :")) return;
  int before =
      token_is(tokens, first - 1, "? :") ? before_conditional(tokens, first - 1) : first - 1;
  statement->is_returned = token_is(tokens, before, "return");
  if (token_is(tokens, before, "=")) statement->target = left_side(tokens, before);
}

/* True for ": a(...), b(...)" after the parameters of a constructor. */
static bool initializes_member(const GArray *tokens, int name) {
  while (token_is(tokens, name - 1, ",") && token_is(tokens, name - 2, ") }"))
    name = token_partner(tokens, name - 2) - 1;
  return token_is(tokens, name - 1, ":") && token_is(tokens, name - 2, ") noexcept") &&
         before_conditional(tokens, name - 1) < 0;
}

static char *text_around(const GArray *tokens, Call call) {
  int first = call.name;
  while (first > 0 && !token_is(tokens, first - 1, "; { }")) {
    int open = token_is(tokens, first - 1, ")") ? token_partner(tokens, first - 1) : first - 1;
    bool ends_heading = open < first - 1 && token_is(tokens, open - 1, "if for while");
    if (open < 0 || ends_heading) break;
    first = open;
  }
  int last = call.close;
  while (last + 1 < (int)tokens->len && !token_is(tokens, last, ";") &&
         !token_is(tokens, last + 1, "{ }"))
    last++;
  return tokens_text(tokens, first, last);
}

Statement *statement_find_c(Bytes source, unsigned line, unsigned column, const char *callee) {
  g_autoptr(GArray) tokens = tokens_of_c(source, line);
  int anchor = find_anchor(tokens, line, column);
  Call call;
  bool names_callee = find_named_call(tokens, line, anchor, callee, &call);
  if (!names_callee) {
    if (token_is(tokens, anchor, ")")) anchor = token_partner(tokens, anchor);
    if (!call_at(tokens, anchor - token_is(tokens, anchor, "("), false, &call)) return NULL;
    Call inner;
    names_callee = find_call_in_macro(tokens, call, callee, &inner);
    if (names_callee) call = inner;
  }
  Statement *statement = g_new0(Statement, 1);
  statement->text = text_around(tokens, call);
  statement->arguments = tokens_arguments(tokens, call.open);
  statement->names_callee = names_callee;
  int member =
      names_callee && token_is(tokens, call.name - 1, "(") && token_is(tokens, call.close + 1, ")")
          ? call.name - 2
          : call.name;
  if (initializes_member(tokens, member))
    statement->target = tokens_text(tokens, member, member);
  else
    find_target(tokens, call, statement);
  return statement;
}

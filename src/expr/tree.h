#pragma once

#include "coreinspect/expr/expr.h"

typedef enum {
  EXPR_NUMBER, /* `text` names its type */
  EXPR_REAL,
  EXPR_TEXT,
  EXPR_TEMPLATE, /* its operands are joined */
  EXPR_NAME,
  EXPR_BINDING,
  EXPR_MEMBER,
  EXPR_INDEX,
  EXPR_CALL,
  EXPR_UNARY,
  EXPR_BINARY,
  EXPR_CONDITIONAL,
  EXPR_TYPE,
  EXPR_DERIVED_TYPE, /* by "*", "&", "[" with `number` elements, "typeof", or parameters */
  EXPR_CAST, /* of a type and a value; `text` is C++'s keyword, "{" for {type}address, or empty */
} ExprKind;

struct Expr {
  ExprKind kind;
  size_t column;
  unsigned height;
  char *text;     /* a name, an operator or a literal */
  char *file;     /* of 'file.c'::name */
  bool is_quoted; /* a name or a character in single quotes */
  uint64_t number;
  long double real;
  GPtrArray *operands;
};

static inline const Expr *operand(const Expr *expr, guint index) {
  return expr->operands->pdata[index];
}

static inline bool is_operator(const Expr *expr, const char *spelling) {
  return strcmp(expr->text, spelling) == 0;
}

/* Whether a formatted value was cut. A part that is absent gives its reason; only a cut leaves
 * dots. */
static inline Absence format_gap(FormatResult result, const char *text) {
  return result.is_incomplete && strstr(text, "...") ? ABSENT_OVER_BUDGET : PRESENT;
}

/* call.c */
bool builtin_exists(const char *name);
/* NULL if the count is right, else what the built-in takes. */
const char *builtin_check_arity(const char *name, guint count);
Value builtin_call(const Expr *call, const Evaluation *evaluation);

/* habits.c */
/* The name of the call in `items.at(3)`, since at() alone lays a profile's layout on memory. */
#define AT_METHOD ".at"
bool builtin_is_accessor(const char *name);

/* check.c: false for a node that is checked by evaluating it. */
bool check_node(const Expr *expr, const Evaluation *evaluation, Value *result);

/* lookup.c */
Value lookup_name(const Expr *name, const Evaluation *evaluation);
Type *lookup_type(const char *name, const Evaluation *evaluation);
bool name_is_type(const char *name, const Evaluation *evaluation);
Value lookup_member(const Evaluation *evaluation, Value object, const char *name);

/* frame_facts.c: false if the name is none of them, or no frame is the subject. */
bool lookup_frame_fact(const Expr *name, const Evaluation *evaluation, Value *fact);

/* arithmetic.c */
Value apply_unary(Inspector *inspector, char operation, Value value);
Value apply_binary(Inspector *inspector, const char *operation, Value left, Value right);
/* The plain number or pointer that an operand stands for. */
Value value_decay(Inspector *inspector, Value value);
Value value_address(Inspector *inspector, Value value);

static inline bool has_kind(Value value, TypeKind kind) {
  return value.type && type_kind(value.type) == kind;
}

/* For value_find_base. */
static inline bool type_is_undefined(Type *type, const void *unused G_GNUC_UNUSED) {
  return !type_definition(type);
}

/* casts.c */
Value apply_cast(Inspector *inspector, Type *type, Value value);
/* `how` is the text of an EXPR_CAST. */
Value apply_spelled_cast(Inspector *inspector, const char *how, Type *type, Value value);
/* object.*member, or pointer->*member */
Value apply_member_pointer(Inspector *inspector, Value object, Value member);
/* first@count */
Value apply_repeat(Inspector *inspector, Value first, Value count);

/* dollars.c: false if the name, which lacks its $, is none of them. */
bool lookup_dollar(const char *name, const Evaluation *evaluation, Value *value);

/* objects.c: false unless this is == or != and they are not two numbers or two texts. */
bool compare_identity(Inspector *inspector, const char *operation, Value left, Value right,
                      Value *result);

/* evaluate.c */
/* sequence[key] */
Value value_element(Inspector *inspector, Value sequence, Value key);
/* A value that says why `operand` gave no number, text or elements. */
Value value_unusable(Inspector *inspector, Value operand, Absence absence, const char *wanted);

/* suggest.c */
typedef struct {
  const char *wanted;
  GPtrArray *near;
  size_t distance;
} Suggestions;

void suggestions_offer(Suggestions *suggestions, const char *candidate);
/* "; did you mean x or y?", or "". It ends the use of `suggestions`; the caller frees it. */
char *suggestions_finish(Suggestions *suggestions);

/* What the built-in functions share. */
#pragma once

#include "tree.h"

enum { LONGEST_LIST = 1 << 18, LONGEST_TEXT = 1 << 20 };

typedef struct {
  const Expr *expr;
  const Evaluation *evaluation;
  Inspector *inspector;
  Value first;
} Call;

typedef struct {
  const char *name, *usage;
  guint fewest, most;
  Value (*run)(const Call *call);
} Builtin;

/* Each ends with an empty entry. */
extern const Builtin general_builtins[], object_builtins[], search_builtins[], habit_builtins[];

Value argument(const Call *call, guint index);
/* The second argument, with `$name` and `$index` bound. */
Value argument_with(const Call *call, const char *name, Value value, uint64_t position);

/* `gap` is why the list ends early, if it does. */
Value list_result(const Call *call, const GArray *items, Absence gap);

/* These three set `*failure` and return false if the value is not of their kind. */
bool as_number(const Call *call, Value value, uint64_t *number, Value *failure);
bool as_text(const Call *call, Value value, GString *text, Value *failure);
/* A walk that ends early is no failure: its reason is left in `*gap`. Each element costs a step. */
bool as_items(const Call *call, Value value, GArray *items, Absence *gap, Value *failure);

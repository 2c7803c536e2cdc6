/* Read-only C expressions and {templates}, for `print`, the shell and profiles alike. Nothing is
 * assigned, and nothing in the process is called. */
#pragma once

#include "coreinspect/value/object.h"

enum { EXPR_MAX_NESTING = 200 };

typedef struct Expr Expr;

/* What a $name stands for. */
typedef struct Binding {
  const char *name;
  Value value;
  const struct Binding *outer;
  const Expr *body; /* of a definition, which is evaluated where it is used */
  char **parameters;
} Binding;

typedef struct Evaluation Evaluation;

/* What a profile's [layout] blocks add to the language. */
typedef struct {
  Type *(*find_type)(const Evaluation *evaluation, const char *name);
  Value (*recognise)(const Evaluation *evaluation, const char *layout, Value symbol);
  bool (*is_valid)(const Evaluation *evaluation, Value object);
  Value (*lay_on)(const Evaluation *evaluation, const char *layout, uint64_t address);
  const GPtrArray *(*modules)(const Evaluation *evaluation);
  Value (*crash_fact)(const Evaluation *evaluation, const char *name);
} LayoutHooks;

struct Evaluation {
  Inspector *inspector;
  Position position;
  const Value *self; /* `this` in a profile's [type]; its members go by their own names */
  const Binding *bindings;
  const GArray *history;       /* Value, for $1 and its like; may be NULL */
  Module *module;              /* the only one whose globals count, or NULL */
  const FormatOptions *format; /* for the values in a template */
  bool suggests_names;
  bool is_checking; /* by types alone, to find mistakes */
  /* While checking, it gets `layout_data` and each layout that is to be recognised. */
  void (*check_layout)(void *data, const char *layout);
  unsigned definition_depth;
  uint64_t *steps_left;       /* may be NULL */
  const LayoutHooks *layouts; /* may be NULL */
  void *layout_data;
  RuntimeFrame runtime_frame; /* set if `position` is that of a runtime's frame */
  Position subject;           /* the frame that $function and its like describe */
  const char *subject_class;  /* NULL if it is in the function's name */
};

/* Moves to a frame, which becomes the subject. */
void evaluation_move(Evaluation *evaluation, Position position, RuntimeFrame frame);

typedef struct {
  char *message;
  size_t column; /* in bytes, from 1 */
} SyntaxError;

/* `context` tells "(name) -x" as a cast from a subtraction. Without it, only built-in types, names
 * that end in _t and pointer types make such a cast. The caller frees the error's message. */
Expr *expr_parse(const char *text, const Evaluation *context, SyntaxError *error);

/* A type by itself, whose value is one of that type at address 0. NULL if the text is no type. */
Expr *expr_parse_type(const char *text, const Evaluation *context);

/* Text with {expressions} in it; {{ and }} are plain braces. */
Expr *template_parse(const char *text, SyntaxError *error);

bool expr_is_cast(const Expr *expr);

void expr_destroy(Expr *expr);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Expr, expr_destroy)

/* A mistake gives an ABSENT_INVALID value that has its message and column. */
Value expr_evaluate(const Expr *expr, const Evaluation *evaluation);

/* What a name means in a runtime's frame. False if nothing, or if the frame is native. */
bool evaluation_find_in_runtime(const Evaluation *evaluation, const char *name, Value *value);

/* Appends a template, with "<reason>" for each part that is absent. Returns the first of those, or
 * a present value if there was none, whose `gap` says if a part was cut. */
Value template_expand(const Expr *template, const Evaluation *evaluation, GString *out);

/* Appends a value as a template does: a string without quotes, anything else as `print` would.
 * `*gap` is set if it was cut. */
Absence template_append_value(const Evaluation *evaluation, Value value, GString *out,
                              Absence *gap);

/* Fails, with false in `*truth`, for what is neither true nor false. */
Absence value_truth(Inspector *inspector, Value value, bool *truth);

/* True or false as a condition; false for an absent value. */
bool value_is_true(Inspector *inspector, Value value);

/* For checking: an absent value of the type of the container's elements, if that is known. */
Value value_sample_element(Inspector *inspector, Value list);

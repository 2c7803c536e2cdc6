#pragma once

#include "builder.h"
#include "coreinspect/expr/expr.h"

/* Options that withhold what the user did not ask to see. */
FormatOptions builder_format(Builder *builder, FormatLimits limits);

/* Sets "type", and "value" or "absent". Returns whether all of the value is there. */
bool put_value(Builder *builder, json_t *entry, Value value, const FormatOptions *options);

/* The position's source frame must have a scope. */
json_t *build_variables(Builder *builder, Position position, VariableSet set);

/* The entry for one expression of `print`; `*result` is set to its value. */
json_t *build_expression(Builder *builder, Position position, const char *text, Value *result);

#pragma once

#include "coreinspect/debuginfo/variable.h"
#include "machine.h"

struct Variable {
  Die die;
  const char *name;
  Type *type;
  bool is_indirect;
  unsigned declared_at; /* the line of a local; 0 for an argument */
  int8_t is_ahead;      /* 1 or -1 once it is known whether its scope has yet to reach that line */
  Absence absence;      /* if there is neither an expression nor a constant */
  Expression expression;
  Piece constant;
};

/* True if the variable is the same for every call: it has a fixed address, or is a constant. */
bool variable_is_static(const Variable *variable);

/* The variable as it is at this address in the file. It lives as long as its module. */
const Variable *variable_from_die(Die *die, uint64_t file_address);

/* How many operations at the start of the location give a static or thread-local address, or 0. */
size_t variable_address_length(const Variable *variable);

/* The $names that no binding has: earlier values, registers and the signal. */
#include "coreinspect/value/machine.h"
#include "tree.h"

/* $ is the last value, $$ the one before, $$3 the third before the last, and $3 the third. */
static Value recall(const char *name, const Evaluation *evaluation) {
  const GArray *history = evaluation->history;
  uint64_t count = history ? history->len : 0;
  uint64_t back = *name != '$' ? 0 : name[1] ? g_ascii_strtoull(name + 1, NULL, 10) : 1;
  uint64_t number = g_ascii_isdigit(*name) ? g_ascii_strtoull(name, NULL, 10) : 0;
  if (!number) number = count - MIN(back, count);
  if (number && number <= count) {
    Value value = g_array_index(history, Value, number - 1);
    value.column = 0; /* that of a mistake was in another expression */
    return value;
  }
  return value_invalid(evaluation->inspector, "there is no $%s: %u value%s been printed", name,
                       (unsigned)count, count == 1 ? " has" : "s have");
}

bool lookup_dollar(const char *name, const Evaluation *evaluation, Value *value) {
  Inspector *inspector = evaluation->inspector;
  const Position *position = &evaluation->position;
  const NamedRegister *named = NULL;
  if (!*name || *name == '$' || g_ascii_isdigit(*name))
    *value = recall(name, evaluation);
  else if (strcmp(name, "_thread") == 0 && position->stack && position->stack->thread->number)
    *value = value_from_size(inspector, position->stack->thread->number);
  else if (strcmp(name, "_siginfo") == 0)
    *value = value_of_siginfo(inspector, position->stack ? position->stack->thread : NULL);
  else if ((position->frame || evaluation->is_checking) &&
           (named = inspector_find_register(inspector, name)))
    *value = value_of_register(inspector, *position, named);
  else
    return false;
  return true;
}

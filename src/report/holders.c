#include "coreinspect/value/holders.h"

#include "variables.h"

enum { MOST_HOLDERS = 1000 };

typedef struct {
  Builder *builder;
  Value wanted;
  json_t *holders;
} Search;

static void add_holder(Search *search, const Stack *stack, json_t *holder) {
  put(holder, "tid", stack ? json_integer(stack->thread->tid) : json_null());
  json_array_append_new(search->holders, holder);
}

static bool search_frame(Search *search, Position position, bool adds) {
  Builder *builder = search->builder;
  bool has_any = false;
  for (int set = VARIABLES_ARGUMENTS; position.source->scope && set <= VARIABLES_LOCALS; set++) {
    size_t count = 0;
    const Variable *const *variables = scope_variables(position.source->scope, set, &count);
    for (size_t i = 0; i < count; i++) {
      GString *path = g_string_assign(builder->scratch, variable_name(variables[i]));
      if (!value_holds(builder->inspector,
                       value_of_variable(builder->inspector, position, variables[i]),
                       search->wanted, path))
        continue;
      has_any = true;
      if (adds)
        add_holder(search, position.stack,
                   json_pack("{sI so so}", "frame", (json_int_t)position_number(position),
                             "function", builder_name(builder, position.source->function),
                             "variable", builder_text(builder, path->str)));
    }
  }
  return has_any;
}

static void search_section(Search *search, const ReportSection *section) {
  Builder *builder = search->builder;
  for (guint i = 0; i < section->rows->len; i++) {
    const Row *row = section->rows->pdata[i];
    if (row->frame >= 0
            ? search_frame(search, position_at(section->stack, row->frame), false)
            : value_holds(builder->inspector, row->subject, search->wanted, builder->scratch))
      add_holder(search, section->stack,
                 json_pack("{so so}", "section", builder_text(builder, section->name), "text",
                           builder_text(builder, row->text)));
  }
}

json_t *reporter_holders(Builder *builder, int32_t tid, uint32_t frame, const char *expression) {
  Search search = {builder, .holders = json_array()};
  json_t *entry = build_expression(builder, position_at(builder_stack(builder, tid), frame),
                                   expression, &search.wanted);
  uint64_t gaps = inspector_gap_count(builder->inspector);
  for (guint i = 0; i < builder->stacks->len && !search.wanted.absence; i++) {
    const Stack *stack = builder->stacks->pdata[i];
    for (uint32_t number = 0;
         number < stack_depth(stack) && json_array_size(search.holders) < MOST_HOLDERS; number++)
      search_frame(&search, position_at(stack, number), true);
  }
  for (guint i = 0; i < builder->sections->len && !search.wanted.absence; i++)
    search_section(&search, builder->sections->pdata[i]);
  bool is_complete = json_array_size(search.holders) < MOST_HOLDERS &&
                     inspector_gap_count(builder->inspector) == gaps;
  return json_pack("{s[o] so sb}", "values", entry, "holders", search.holders, "complete",
                   is_complete);
}

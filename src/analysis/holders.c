#include "coreinspect/value/holders.h"

#include "coreinspect/analysis/values.h"
#include "state.h"

enum { MOST_HOLDERS = 1000 };

static void holder_clear(void *holder) { g_free(((Holder *)holder)->text); }

/* `holders` may be NULL. */
static bool search_frame(Inspector *inspector, Position position, Value wanted, GArray *holders) {
  g_autoptr(GString) path = g_string_new(NULL);
  bool has_any = false;
  FOR_EACH_VARIABLE (variable, position.source->scope, VARIABLES_ALL) {
    g_string_assign(path, variable_name(variable));
    if (!value_holds(inspector, value_of_variable(inspector, position, variable), wanted, path))
      continue;
    has_any = true;
    if (holders)
      g_array_append_val(holders,
                         ((Holder){position.stack, NULL, position, .text = g_strdup(path->str)}));
  }
  return has_any;
}

static void search_heap(Analysis *analysis, Value wanted, GArray *holders) {
  uint64_t address = analysis_address_of(analysis, wanted);
  if (!process_is_mapped(analysis->process, address) || holders->len >= MOST_HOLDERS) return;
  /* A pointer to a base or a member holds a block too. */
  Heap *heap = analysis_heap(analysis);
  Neighbourhood found;
  bool is_block = heap_find(heap, address, &found) && found.block.range.start == address;
  g_autoptr(GArray) referrers =
      heap_find_referrers(heap, is_block ? found.block.range : (Range){address, address + 1},
                          MOST_HOLDERS - holders->len);
  FOR_EACH_ELEMENT (const Referrer, referrer, referrers)
    if (!is_block || referrer->block.range.start != address)
      g_array_append_vals(holders, &(Holder){.referrer = *referrer}, 1);
}

GArray *analysis_find_holders(Analysis *analysis, Value wanted, bool *is_complete) {
  const Facts *facts = analysis_facts(analysis);
  const GPtrArray *sections = analysis_sections(analysis);
  Inspector *inspector = facts->inspector;
  g_auto(SearchScope) scope G_GNUC_UNUSED = search_everywhere(analysis->info);
  g_autoptr(GString) path = g_string_new(NULL);
  GArray *holders = g_array_new(FALSE, FALSE, sizeof(Holder));
  g_array_set_clear_func(holders, holder_clear);
  uint64_t gaps = inspector_gap_count(inspector);
  for (guint i = 0; i < facts->stacks->len && !wanted.absence; i++) {
    const Stack *stack = facts->stacks->pdata[i];
    for (uint32_t number = 0; number < stack_depth(stack) && holders->len < MOST_HOLDERS; number++)
      search_frame(inspector, position_at(stack, number), wanted, holders);
  }
  for (guint i = 0; i < sections->len && !wanted.absence; i++) {
    const ReportSection *section = sections->pdata[i];
    FOR_EACH_POINTER (const Row, row, section->rows)
      if (row->frame >= 0
              ? search_frame(inspector, position_at(section->stack, row->frame), wanted, NULL)
              : value_holds(inspector, row->subject, wanted, path))
        g_array_append_val(holders,
                           ((Holder){section->stack, section, .text = g_strdup(row->text)}));
  }
  search_heap(analysis, wanted, holders);
  *is_complete = holders->len < MOST_HOLDERS && inspector_gap_count(inspector) == gaps;
  return holders;
}

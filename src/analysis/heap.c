#include "coreinspect/analysis/heap.h"

#include "coreinspect/value/container.h"
#include "coreinspect/value/object.h"
#include "state.h"

Heap *analysis_heap(Analysis *analysis) {
  const Facts *facts = analysis_facts(analysis);
  if (!analysis->heap)
    analysis->heap = heap_open((HeapInputs){facts->inspector, facts->stacks, facts->runtimes,
                                            .jobs = analysis->options->jobs});
  return analysis->heap;
}

uint64_t analysis_address_of(Analysis *analysis, Value value) {
  Inspector *inspector = analysis->facts.inspector;
  if (value_is_object(value)) return value.address;
  value = value_referent(inspector, value);
  if (value.absence || !value.type) return 0;
  uint64_t number = 0;
  TypeKind kind = type_kind(value.type);
  if (kind == TYPE_POINTER || kind == TYPE_INTEGER)
    return value_integer(inspector, value, &number) ? 0 : number;
  Value target = kind == TYPE_STRUCT ? value_dereference(inspector, value) : value;
  if (target.absence == ABSENT_INVALID) target = value;
  return !target.absence && target.form == VALUE_IN_MEMORY ? target.address : 0;
}

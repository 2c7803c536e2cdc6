/* A null pointer that the instructions show to be the result of an allocator's call. */
#include <errno.h>

#include "coreinspect/base/text.h"
#include "coreinspect/unwind/frame_view.h"
#include "coreinspect/value/tls.h"
#include "statement.h"

enum { NO_ARGUMENT = -1, POINTERS_PASSED = 2 };

/* Each returns NULL only when it fails, unless it is asked for nothing. */
static const struct Allocator {
  const char *pattern, *name;
  int size, count; /* the arguments whose product is asked for */
} allocators[] = {
    {"^malloc(@|$)", "malloc", 0, NO_ARGUMENT},
    {"^calloc(@|$)", "calloc", 1, 0},
    {"^realloc(@|$)", "realloc", 1, NO_ARGUMENT},
    {"^(__)?strn?dup(@|$)", "strdup", NO_ARGUMENT, NO_ARGUMENT},
    {"^_Zn[wa][mj]RKSt9nothrow_t", "operator new", 0, NO_ARGUMENT},
};

static const struct Allocator *allocator_called(Diagnosis *diag, const Instruction *call) {
  const char *name = callee_name(diag, call);
  for (size_t i = 0; i < G_N_ELEMENTS(allocators); i++)
    if (text_matches(diag, allocators[i].pattern, name)) return &allocators[i];
  return NULL;
}

static int stored_register(const Instruction *store) {
  if (!store->transferred) return store->source;
  return store->transferred & (store->transferred - 1) ? NO_REGISTER
                                                       : __builtin_ctzll(store->transferred);
}

/* The step that stored what the one at `step` loads, or -1 if anything else may have. */
static int find_store(Diagnosis *diag, const Trace *trace, int step) {
  const MemoryOperand *slot = trace->steps[step]->memory;
  uint64_t address = 0;
  if (!trace_address(trace, slot, step, &address)) return -1;
  while (++step < trace->count) {
    const Instruction *earlier = trace->steps[step];
    if (earlier->kind == INSTRUCTION_CALL) {
      if (allocator_called(diag, earlier)) continue;
      return -1;
    }
    if (earlier->may_access_more) return -1;
    for (unsigned i = 0; i < earlier->memory_count; i++) {
      const MemoryOperand *operand = &earlier->memory[i];
      uint64_t written = 0;
      if (!operand->is_write) continue;
      if (!trace_address(trace, operand, step, &written)) return -1;
      if (written < address + slot->size && address < written + operand->size)
        return written == address && operand->size == slot->size ? step : -1;
    }
  }
  return -1;
}

/* The call whose result the register holds at the trace's start, with any offset added; or -1. */
static int find_giving_call(Diagnosis *diag, const Trace *trace, int number) {
  for (int step = 0; number != NO_REGISTER;) {
    step = trace_last_writer(trace, number, step);
    if (step < 0) break;
    const Instruction *writer = trace->steps[step];
    if (writer->kind == INSTRUCTION_CALL)
      return number == (int)diag->process->arch->result ? step : -1;
    if (writer->destination != number) break;
    if (writer->kind == INSTRUCTION_LOAD && (step = find_store(diag, trace, step)) >= 0)
      number = stored_register(trace->steps[step]);
    else
      number = writer->kind == INSTRUCTION_OFFSET ? writer->source : NO_REGISTER;
  }
  return -1;
}

static bool find_size(const struct Allocator *allocator, const Trace *trace, int step,
                      uint64_t *size) {
  uint64_t count = 1;
  return allocator->size != NO_ARGUMENT && trace_argument(trace, step, allocator->size, size) &&
         (allocator->count == NO_ARGUMENT ||
          trace_argument(trace, step, allocator->count, &count)) &&
         !__builtin_mul_overflow(*size, count, size);
}

/* Every way that may have led to the frame's instruction must have got it from the same call. */
static bool note_if_allocated(Diagnosis *diag, const GArray *traces, int number) {
  const Instruction *call = NULL;
  uint64_t size = 0;
  bool has_size = true;
  FOR_EACH_ELEMENT (const Trace, trace, traces) {
    int step = find_giving_call(diag, trace, number);
    const struct Allocator *allocator =
        step < 0 ? NULL : allocator_called(diag, trace->steps[step]);
    if (!allocator || (call && call != trace->steps[step])) return false;
    uint64_t own = 0;
    has_size &= find_size(allocator, trace, step, &own) && (!call || own == size);
    size = own;
    call = trace->steps[step];
  }
  if (!call) return false;
  has_size &= may_show_number(diag->facts, size);
  g_autofree char *bytes = text_count(size);
  const char *name = allocator_called(diag, call)->name;
  if (has_size)
    add_evidence(diag, "%s returned NULL when asked for %s bytes", name, bytes);
  else
    add_evidence(diag, "%s returned NULL", name);
  if (!has_size || size) add_inference(diag, "memory ran out, or the size was wrong");
  return true;
}

static bool errno_is_no_memory(Diagnosis *diag) {
  Symbol symbol;
  uint64_t block = 0;
  return process_find_runtime_symbol(diag->process, "errno", &symbol) &&
         symbol.kind == SYMBOL_THREAD_LOCAL &&
         !tls_block(diag->inspector, diag->cause->stack->thread, symbol.module, &block) &&
         process_uint_or_zero(diag->process, block + symbol.address, sizeof(int32_t)) == ENOMEM;
}

/* Where the argument's value is lost, errno tells whether it is the null one. */
static bool was_null(Diagnosis *diag, const GArray *traces, unsigned argument) {
  uint64_t value = 0;
  FOR_EACH_ELEMENT (const Trace, trace, traces)
    if (trace_argument(trace, 0, argument, &value) ? value : !errno_is_no_memory(diag))
      return false;
  return true;
}

void note_failed_allocation(Diagnosis *diag, int number) {
  const Arch *arch = diag->process->arch;
  const Frame *blamed = blamed_frame(diag->cause);
  g_autoptr(GArray) traces = traces_in(diag, blamed);
  if (blamed == diag->frame) {
    note_if_allocated(diag, traces, number);
    return;
  }
  /* A function such as memset was given it. */
  for (unsigned i = 0; i < MIN(POINTERS_PASSED, arch->argument_count); i++)
    if (was_null(diag, traces, i) && note_if_allocated(diag, traces, arch->arguments[i])) return;
}

/* Names the variable or the frame in which a chain of pointers starts. */
#include "coreinspect/debuginfo/demangle.h"
#include "coreinspect/image/symbols.h"
#include "coreinspect/value/naming.h"
#include "roots.h"
#include "state.h"

static char *name_by_offset(const Module *module, uint64_t offset) {
  return g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", module->name, offset);
}

static char *name_global(const Heap *heap, uint64_t address, bool is_exact) {
  Module *module = process_module_at(heap->process, address);
  Symbol symbol;
  if (!module) return g_strdup("memory after a module's globals");
  if (!module_symbol_at(module, address, SYMBOL_DATA, &symbol))
    return name_by_offset(module, address - module->bias);
  if (!is_exact) return demangle_symbol(symbol.name);
  GString *name = g_string_new(NULL);
  address_append_name(heap->inputs.inspector, address, heap->process->word_size, name, NULL);
  return g_string_free(name, FALSE);
}

static bool covers_offset(const Symbol *symbol, void *data) {
  Symbol *wanted = data;
  if (wanted->address - symbol->address >= symbol->size) return false;
  wanted->name = symbol->name;
  return true;
}

static char *name_thread_local(const RootSource *source, uint64_t address) {
  Symbol wanted = {.address = address - source->range.start};
  module_search_variables(source->module, SYMBOL_THREAD_LOCAL, "", covers_offset, &wanted);
  return wanted.name ? demangle_symbol(wanted.name)
                     : name_by_offset(source->module, wanted.address);
}

/* A register, whose address is 0, is the first frame's. */
static const Frame *find_frame(const Heap *heap, const Thread *thread, uint64_t address) {
  FOR_EACH_POINTER (const Stack, stack, heap->inputs.stacks) {
    if (stack->thread != thread) continue;
    guint low = 0;
    for (guint high = stack->frames->len; high - low > 1;) {
      guint middle = low + (high - low) / 2;
      *(stack_frame(stack, middle)->sp <= address ? &low : &high) = middle;
    }
    const Frame *frame = stack_frame(stack, low);
    return !address || address < frame->cfa ? frame : NULL;
  }
  return NULL;
}

static char *name_frame(const Heap *heap, const Thread *thread, uint64_t address) {
  const Frame *frame = find_frame(heap, thread, address);
  if (!frame) return g_strdup(thread ? "outside its frames" : "records of ended threads");
  const char *function = frame_name(frame);
  const Module *module = frame->site->module;
  return function || !module ? g_strdup(function ? function : "??")
                             : name_by_offset(module, frame->pc - module->bias);
}

HeapRoot root_describe(const Heap *heap, const RootSource *source, uint64_t address,
                       bool is_exact) {
  HeapRoot root = {.kind = source->kind};
  /* A thread-local is summed over all threads. */
  if (source->thread && (is_exact || source->kind == ROOT_FRAME)) root.tid = source->thread->tid;
  switch (source->kind) {
    case ROOT_GLOBAL:
      root.name = source->global.name ? g_strdup(source->global.name)
                                      : name_global(heap, address, is_exact);
      break;
    case ROOT_THREAD_LOCAL: root.name = name_thread_local(source, address); break;
    case ROOT_FRAME: root.name = name_frame(heap, source->thread, address); break;
    case ROOT_OTHER:
      root.name = !address ? g_strdup("only the collector's list of objects")
                           : g_strdup_printf("memory at 0x%" G_GINT64_MODIFIER "x",
                                             is_exact ? address : source->range.start);
  }
  return root;
}

/* What a small core must have besides the pages that a report read. */
#include "coreinspect/capture/keep.h"
#include "coreinspect/image/source.h"
#include "coreinspect/image/symbols.h"
#include "used_stack.h"

enum { MAX_LINK_MAP_ENTRIES = 65536, MAX_NAMESPACES = 16 };

Needs *needs_create(void) {
  Needs *needs = g_new(Needs, 1);
  GArray **lists[] = {&needs->read, &needs->first_stacks, &needs->other_stacks,
                      &needs->near_globals, &needs->other_globals};
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) *lists[i] = g_array_new(0, 0, sizeof(Range));
  return needs;
}

void needs_destroy(Needs *needs) {
  g_array_unref(needs->read);
  g_array_unref(needs->first_stacks);
  g_array_unref(needs->other_stacks);
  g_array_unref(needs->near_globals);
  g_array_unref(needs->other_globals);
  g_free(needs);
}

/* A thread may have been on several stacks, and they may lie in the heap. */
static void add_stacks(const Stack *stack, GArray *ranges) {
  const Core *core = stack->process->core;
  Range *last = NULL;
  FOR_EACH_ELEMENT (const Frame, frame, stack->frames) {
    if (!last || !range_contains((Range){last->start, last->end + 1}, frame->sp)) {
      Range used = used_stack(core, stack->thread, frame->sp);
      last = &g_array_index(g_array_append_val(ranges, used), Range, ranges->len - 1);
    }
    if (!frame->is_signal_stub &&
        core_segment_at(core, frame->cfa - 1) == core_segment_at(core, frame->sp))
      last->end = MAX(last->end, frame->cfa);
  }
}

static void add_globals(const Module *module, GArray *ranges) {
  FOR_EACH_HEADER (load, module, PT_LOAD) {
    Range range = {module->bias + load->p_vaddr, module->bias + load->p_vaddr + load->p_memsz};
    /* Tables of addresses that the loader filled in come first, and say less than variables. */
    const GElf_Phdr *fixed = module_header(module, PT_GNU_RELRO);
    uint64_t middle = fixed ? module->bias + fixed->p_vaddr + fixed->p_memsz : 0;
    middle = CLAMP(middle, range.start, range.end);
    if (load->p_flags & PF_W)
      g_array_append_vals(ranges, (Range[]){{middle, range.end}, {range.start, middle}}, 2);
  }
}

/* Debuggers read every record of the dynamic linker, and its name. Since version 2, each of its
 * namespaces leads to the next. */
static void read_link_maps(const Process *process) {
  enum { VERSION_WITH_NEXT = 2, FIRST = 1, NEXT_NAMESPACE = 5, NAME = 1, NEXT = 3, WORDS = 160 };
  uint64_t word = process->word_size;
  g_autoptr(GString) name = g_string_new(NULL);
  uint64_t space = process->rendezvous;
  for (unsigned spaces = 0; space && spaces < MAX_NAMESPACES; spaces++) {
    uint64_t record = process_word_or_zero(process, space + FIRST * word);
    for (unsigned count = 0; record && count < MAX_LINK_MAP_ENTRIES; count++) {
      core_view(process->core, record, WORDS * word);
      process_read_string(process, process_word_or_zero(process, record + NAME * word), PATH_MAX,
                          g_string_truncate(name, 0));
      record = process_word_or_zero(process, record + NEXT * word);
    }
    space = process_uint_or_zero(process, space, 4) >= VERSION_WITH_NEXT
                ? process_word_or_zero(process, space + NEXT_NAMESPACE * word)
                : 0;
  }
}

Needs *needs_collect(const GPtrArray *stacks, const Stack *blamed) {
  const Process *process = ((const Stack *)stacks->pdata[0])->process;
  Needs *needs = needs_create();
  g_autoptr(GHashTable) near = g_hash_table_new(NULL, NULL);
  g_hash_table_add(near, process->executable);
  FOR_EACH_POINTER (const Stack, stack, stacks) {
    bool is_first = stack == stacks->pdata[0] || stack == blamed;
    add_stacks(stack, is_first ? needs->first_stacks : needs->other_stacks);
    FOR_EACH_ELEMENT (const Frame, frame, stack->frames)
      g_hash_table_add(near, frame->site->module);
  }
  read_link_maps(process);
  /* By this, gdb finds the list of threads among the dynamic linker's globals. */
  Symbol linker_globals;
  if (process_find_runtime_symbol(process, "__nptl_rtld_global", &linker_globals))
    process_word_or_zero(process, linker_globals.address);
  g_array_unref(needs->read);
  needs->read = core_recorded_ranges(process->core);
  const Module *linker = process_module_at(process, core_auxv(process->core, AT_BASE));
  FOR_EACH_POINTER (const Module, module, process->modules)
    add_globals(module, module == linker                      ? needs->read
                        : g_hash_table_contains(near, module) ? needs->near_globals
                                                              : needs->other_globals);
  return needs;
}

/* A bad value that came out of a free block. Either the last instructions read it there, or it is
 * a word that only the allocator writes. A free block that merely lies about proves nothing. */
#include "blocks.h"
#include "coreinspect/unwind/frame_view.h"
#include "statement.h"

enum {
  LARGEST_OFFSET = 4096,
  FRAME_BYTES_SCANNED = 4096,
  PAGE_SHIFT = 12,
  CALL_REACH = 8,
  DEEPEST_CALLER = 6,
  MOST_HOPS = 3,
  MOST_GLANCES = 4,
};

typedef struct {
  Diagnosis *diag;
  const Frame *first;    /* that used the value */
  uint64_t bad, reach;   /* the value is at most `reach` below `bad` */
  bool is_of_live_block; /* the value is known to have been read from one */
  uint64_t address;      /* where it was read */
  Neighbourhood place;
  unsigned glances;
} Search;

static bool glance(Search *search, uint64_t address) {
  if (range_contains(search->place.block.range, address)) return true;
  bool is_found = may_be_in_heap(search->diag, address) && search->glances++ < MOST_GLANCES &&
                  glance_at(search->diag, address, &search->place);
  if (!is_found) search->place = (Neighbourhood){0};
  return is_found;
}

/* free, and functions that read whole vectors, start a little before their pointer. */
static bool leads_to(uint64_t word, uint64_t address, uint64_t reach) {
  enum { SLACK = 64 };
  return address - word <= reach || (reach && word >= NULL_PAGE && word - address <= SLACK);
}

/* Old headers inside a long block look overwritten too. So the walk must have begun at a sure one,
 * or have come to the very place where the program takes its object to start. */
static bool is_overrun(const Neighbourhood *place, uint64_t base) {
  return place->is_damaged && place->damage == DAMAGE_HEADER && place->block.state != BLOCK_FREE &&
         (!place->is_inferred || place->block.range.start == base);
}

/* An index that runs past a live block into a free one is another bug, so the base must agree. */
static bool is_at_fault(Search *search, uint64_t address, uint64_t base) {
  if (!glance(search, address) || !range_contains(search->place.block.range, base)) return false;
  search->address = address;
  search->is_of_live_block |= search->place.block.state == BLOCK_USED;
  return search->place.block.state == BLOCK_FREE || is_overrun(&search->place, base);
}

/* A load often overwrites its own base. If that was an argument, the caller may still have it. */
static bool locate_load(Diagnosis *diag, const Frame *frame, const Trace *trace, int step,
                        uint64_t *base, uint64_t *address) {
  const Arch *arch = diag->process->arch;
  const MemoryOperand *operand = trace->steps[step]->memory;
  if (trace_value(trace, operand->base, step, base))
    return trace_address(trace, operand, step, address);
  const uint8_t *argument = memchr(arch->arguments, operand->base, arch->argument_count);
  if (!argument || trace_last_writer(trace, operand->base, step) >= 0 ||
      !starts_at_entry(diag, frame, trace) ||
      !frame_find_argument(diag->code, diag->cause->stack, frame, argument - arch->arguments, base))
    return false;
  Registers registers = {0};
  registers_set(&registers, operand->base, *base);
  return memory_operand_address(operand, &registers, trace->thread_pointer, address);
}

/* Goes back to the last call, which may have been the one that freed the block. */
static bool has_read_it(Search *search, const Frame *frame, const Trace *trace) {
  uint64_t wanted = search->bad;
  uint64_t reach = search->reach;
  for (int step = 0, hops = 0; step < trace->count && hops < MOST_HOPS; step++) {
    const Instruction *load = trace->steps[step];
    const MemoryOperand *operand = load->memory;
    uint64_t address = 0;
    uint64_t base = 0;
    uint64_t word = 0;
    if (step && load->kind == INSTRUCTION_CALL) break;
    if (!load->memory_count || operand->is_write || (step && load->kind != INSTRUCTION_LOAD) ||
        (wanted + reach && operand->size != trace->process->word_size) ||
        !locate_load(search->diag, frame, trace, step, &base, &address) ||
        is_on_stack(search->diag, address) ||
        process_read_uint(trace->process, address, MIN(operand->size, sizeof word), &word) ||
        !leads_to(word, wanted, reach))
      continue;
    if (is_at_fault(search, address, base)) return true;
    /* A link may have led to where it was read. */
    wanted = address;
    reach = LARGEST_OFFSET - 1;
    hops++;
  }
  return false;
}

/* What a caller has read counts only if its callee cannot have freed the block since. */
static bool may_have_freed(Diagnosis *diag, const Frame *frame, const GArray *traces) {
  const Site *site = frame->site;
  if (!site->is_executable || function_is_of_runtime(diag, site->address)) return false;
  FOR_EACH_ELEMENT (const Trace, trace, traces) {
    for (int step = 1; step < trace->count; step++)
      if (trace->steps[step]->kind == INSTRUCTION_CALL) return true;
    if (!starts_at_entry(diag, frame, trace)) return true;
  }
  return !traces->len;
}

static bool find_read(Search *search) {
  Diagnosis *diag = search->diag;
  const Frame *last = stack_last_within(diag->cause->stack, search->first, DEEPEST_CALLER);
  for (const Frame *frame = search->first; frame <= last; frame++) {
    g_autoptr(GArray) traces = traces_in(diag, frame);
    guint proofs = 0;
    FOR_EACH_ELEMENT (const Trace, trace, traces) proofs += has_read_it(search, frame, trace);
    if (proofs && proofs == traces->len) return true;
    if (search->is_of_live_block || may_have_freed(diag, frame, traces)) break;
  }
  return false;
}

/* glibc leaves a link and a key at a free block's start. Neither is an address. */
static bool starts_with_it(Search *search, uint64_t block) {
  const Process *process = search->diag->process;
  for (uint64_t at = block; at < block + 2 * process->word_size; at += process->word_size) {
    uint64_t word = may_be_in_heap(search->diag, at) ? process_word_or_zero(process, at) : 0;
    if (word >= NULL_PAGE && leads_to(word, search->bad, search->reach) &&
        is_at_fault(search, at, block) && search->place.block.range.start == block &&
        search->place.block.state == BLOCK_FREE &&
        strcmp(search->place.block.allocator->name, "glibc") == 0)
      return true;
  }
  return false;
}

/* The link of the last block in a list is just the number of its own page. A block that is handed
 * out again keeps it, so all that have it must be free. */
static bool find_in_page(Search *search, uint64_t link) {
  const Process *process = search->diag->process;
  uint64_t page = link << PAGE_SHIFT;
  bool is_found = false;
  for (uint64_t block = page; block < page + (1 << PAGE_SHIFT); block += 2 * process->word_size) {
    if (process_word_or_zero(process, block) != link) continue;
    search->glances = 0;
    if (!starts_with_it(search, block)) return false;
    is_found = true;
  }
  return is_found;
}

static bool find_link(Search *search) {
  Diagnosis *diag = search->diag;
  const Stack *stack = diag->cause->stack;
  uint64_t base = diag->operand && diag->operand->base != NO_REGISTER
                      ? diag->registers.value[diag->operand->base]
                      : search->bad;
  for (uint64_t back = 0; back < LARGEST_OFFSET / 16; back += diag->process->word_size)
    if (!((base - back) >> (64 - PAGE_SHIFT)) &&
        may_be_in_heap(diag, (base - back) << PAGE_SHIFT) && find_in_page(search, base - back))
      return true;
  if (search->is_of_live_block) return false;
  search->glances = 0;
  const Frame *last = stack_last_within(stack, search->first, 2);
  for (const Frame *frame = search->first; frame <= last; frame++) {
    Registers registers;
    frame_registers(stack, frame, &registers);
    for (unsigned i = 0; i < diag->process->arch->register_count; i++)
      if (registers_has(&registers, i) && starts_with_it(search, registers.value[i])) return true;
    Bytes words =
        core_view(diag->process->core, frame->sp, MIN(frame->cfa - frame->sp, FRAME_BYTES_SCANNED));
    for (Cursor cursor = cursor_over(words); cursor.left;)
      if (starts_with_it(search, cursor_word(&cursor))) return true;
  }
  return false;
}

/* The load has overwritten its base, but another register may lead to the block. The bad word lies
 * in one whose header is overwritten, which chance does not bring about. */
static bool find_overrun(Search *search) {
  enum { WORDS_SEARCHED = 32 };
  Diagnosis *diag = search->diag;
  const Process *process = diag->process;
  search->glances = 0;
  for (unsigned i = 0; i < process->arch->register_count; i++) {
    uint64_t block = diag->registers.value[i];
    if (!registers_has(&diag->registers, i) || !may_be_in_heap(diag, block)) continue;
    for (uint64_t at = block; at < block + WORDS_SEARCHED * process->word_size;
         at += process->word_size) {
      uint64_t word = process_word_or_zero(process, at);
      if (word < NULL_PAGE || !leads_to(word, search->bad, search->reach)) continue;
      search->address = at;
      if (glance(search, block) && search->place.block.range.start == block &&
          range_contains(search->place.block.range, at) && is_overrun(&search->place, block))
        return true;
      break;
    }
  }
  return false;
}

/* A virtual call that has already jumped leaves only its object, whose link it took for a vtable.
 */
static bool find_callee_object(Search *search) {
  const Process *process = search->diag->process;
  uint64_t object = search->diag->registers.value[process->arch->arguments[0]];
  uint64_t table = may_be_in_heap(search->diag, object) ? process_word_or_zero(process, object) : 0;
  for (uint64_t slot = 0, target = 0;
       slot < LARGEST_OFFSET && !process_read_word(process, table + slot, &target);
       slot += process->word_size)
    if (target == search->bad) return is_at_fault(search, object, object);
  return false;
}

/* Before glibc 2.32 a link is a plain pointer, so the false vtable is the next free block. */
static void prefer_callee_object(Search *search) {
  const Process *process = search->diag->process;
  uint64_t object = search->diag->registers.value[process->arch->arguments[0]];
  Search other = *search;
  if (may_be_in_heap(search->diag, object) &&
      process_word_or_zero(process, object) == search->place.block.range.start &&
      find_callee_object(&other))
    *search = other;
}

static bool leads_to_call(Diagnosis *diag) {
  Instruction next = diag->instruction;
  for (unsigned i = 0; diag->has_instruction && i < CALL_REACH; i++) {
    if (next.kind == INSTRUCTION_CALL || next.kind == INSTRUCTION_JUMP)
      return next.source != NO_REGISTER ||
             (next.memory_count && next.memory[0].base != NO_REGISTER &&
              next.memory[0].base != (int)diag->process->arch->sp);
    if (next.kind == INSTRUCTION_RETURN ||
        !code_decode(diag->code, next.address + next.length, &next))
      break;
  }
  return false;
}

static bool conclude_found(const Search *search, const char *value) {
  Diagnosis *diag = search->diag;
  const Block *block = &search->place.block;
  uint64_t offset = search->address - block->range.start;
  if (block->state == BLOCK_FREE) {
    bool is_call = g_strcmp0(diag->cause->access, "execute") == 0;
    bool is_target = is_call && search->bad &&
                     process_word_or_zero(diag->process, search->address) == search->bad;
    if (!offset && !is_target && (is_call || leads_to_call(diag)))
      conclude(diag, CAUSE_USE_AFTER_FREE, "virtual call on a freed object");
    else
      conclude(diag, CAUSE_USE_AFTER_FREE, "%s read from a freed object",
               is_call ? "function pointer" : value);
  } else {
    conclude(diag, CAUSE_HEAP_CORRUPTION, "heap corruption, a %s read from an overrun block",
             value);
  }
  add_evidence(diag, "the %s came from offset %" G_GUINT64_FORMAT " of %s", value, offset,
               spell_block(diag, *block));
  if (block->state != BLOCK_FREE) note_damage(diag, &search->place);
  return true;
}

bool rule_freed_object(Diagnosis *diag) {
  bool is_call = g_strcmp0(diag->cause->access, "execute") == 0;
  Search search = {diag, diag->frame, diag->cause->address,
                   .reach = is_call ? 0 : LARGEST_OFFSET - 1};
  bool is_read = find_read(&search);
  if (is_read && is_call) prefer_callee_object(&search);
  if (is_read || (is_call && find_callee_object(&search)) ||
      (search.bad >= NULL_PAGE && !search.is_of_live_block &&
       (find_link(&search) || find_overrun(&search))))
    return conclude_found(&search, "pointer");
  return !is_call && rule_beyond_heap(diag);
}

bool rule_freed_argument(Diagnosis *diag, uint64_t pointer) {
  Search search = {diag, blamed_frame(diag->cause), .bad = pointer};
  return (find_read(&search) || find_link(&search)) && conclude_found(&search, "pointer");
}

bool rule_freed_divisor(Diagnosis *diag) {
  Search search = {diag, diag->frame, .bad = 0};
  return find_read(&search) && conclude_found(&search, "zero divisor");
}

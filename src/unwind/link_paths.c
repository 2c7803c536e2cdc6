#include "link_paths.h"

enum {
  MOST_INSTRUCTIONS = 2000,
  PROLOGUE_REACH = 4096,
  MOST_PROLOGUES = 8,
  LONGEST_FUNCTION = 65536,
  MOST_GUESSES = 2,
  SMALLEST_INSTRUCTION = 2
};

/* What a register had where a path began, plus an offset; or the word that was stored there. */
typedef struct {
  int8_t origin; /* or NO_REGISTER */
  bool is_stored;
  int32_t offset;
} Term;

typedef struct {
  uint64_t address;
  Term values[ARCH_MAX_REGISTERS];
  uint64_t saved;                    /* the registers whose first value is on the stack */
  int32_t slots[ARCH_MAX_REGISTERS]; /* where, from the first stack pointer */
} Path;

typedef struct {
  const Process *process;
  Decoder *decoder;
  const Registers *callee;
  bool is_in_call; /* so its pc is reached from that call, whatever else may jump there */
  bool takes_any_call;
} Search;

static const Term unknown = {.origin = NO_REGISTER};

static Term plus(const Path *path, int number, int64_t offset) {
  if (number == NO_REGISTER || (path->values[number].is_stored && offset)) return unknown;
  Term sum = path->values[number];
  sum.offset = (int32_t)(sum.offset + (uint64_t)offset);
  return sum;
}

static bool is_on_stack(const Arch *arch, Term term) {
  return term.origin == (int)arch->sp && !term.is_stored;
}

static void follow_transfer(const Arch *arch, const Instruction *step, const Path *before,
                            Path *path) {
  Term place = plus(before, step->memory->base, (int64_t)step->memory->displacement);
  uint64_t moved = step->transferred;
  if (step->kind == INSTRUCTION_LOAD && step->memory->size == arch->platform.word_size)
    moved = register_bit(step->destination);
  if (!is_on_stack(arch, place) || step->memory->index != NO_REGISTER) return;
  for (; moved; moved &= moved - 1,
                place.offset = (int32_t)((uint32_t)place.offset + arch->platform.word_size)) {
    int number = __builtin_ctzll(moved);
    Term value = before->values[number];
    if (!step->memory->is_write) {
      path->values[number] = (Term){place.origin, true, place.offset};
      for (unsigned i = 0; i < arch->register_count; i++)
        if (path->saved & register_bit(i) && path->slots[i] == place.offset)
          path->values[number] = (Term){.origin = (int8_t)i};
    } else if (value.origin != NO_REGISTER && !value.offset && !value.is_stored &&
               !(path->saved & register_bit(value.origin))) {
      path->saved |= register_bit(value.origin);
      path->slots[value.origin] = place.offset;
    }
  }
}

/* False where the path has run past a call that never returns, into the next function. */
static bool follow(const Arch *arch, const Instruction *step, Path *path) {
  const Path before = *path;
  bool is_call = step->kind == INSTRUCTION_CALL;
  for (unsigned i = 0; i < arch->register_count; i++)
    if (step->written & register_bit(i) || (is_call && i == arch->link)) path->values[i] = unknown;
  if (step->kind == INSTRUCTION_OFFSET)
    path->values[step->destination] = plus(&before, step->source, (int64_t)step->constant);
  if (step->stack_change) path->values[arch->sp] = plus(&before, (int)arch->sp, step->stack_change);
  if (step->memory_count) follow_transfer(arch, step, &before, path);
  return !(step->transferred & register_bit(arch->link) && step->memory->is_write &&
           step->memory->base == (int)arch->sp && before.values[arch->link].origin == NO_REGISTER);
}

/* The shortest path from `start` to `goal` or, if that is 0, through a return and no call. */
static bool find_path(const Search *search, uint64_t start, uint64_t goal, Path *path) {
  const Arch *arch = search->process->arch;
  g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Path));
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  *path = (Path){.address = start};
  for (unsigned i = 0; i < arch->register_count; i++) path->values[i].origin = (int8_t)i;
  g_array_append_vals(pending, path, 1);
  for (guint next = 0; next < pending->len; next++) {
    Instruction step;
    *path = g_array_index(pending, Path, next);
    if (path->address == goal && !search->is_in_call) return true;
    if (g_hash_table_size(seen) == MOST_INSTRUCTIONS ||
        !g_hash_table_add(seen, (void *)path->address) ||
        !decoder_decode(search->decoder, process_memory(search->process), path->address, &step) ||
        step.kind == INSTRUCTION_TRAP || (step.kind == INSTRUCTION_CALL && !goal) ||
        !follow(arch, &step, path))
      continue;
    if (step.kind == INSTRUCTION_RETURN) {
      if (!(step.transferred & register_bit(arch->pc)))
        path->values[arch->pc] = plus(path, step.source, 0);
      if (!goal) return true;
      continue;
    }
    path->address += step.length;
    if ((path->address == goal || search->takes_any_call) && step.kind == INSTRUCTION_CALL)
      return true;
    /* A switch may come before any call. */
    if (search->takes_any_call && step.kind == INSTRUCTION_JUMP && !step.branch_target &&
        path->saved & register_bit(arch->link))
      return true;
    if (step.kind != INSTRUCTION_JUMP) g_array_append_vals(pending, path, 1);
    path->address = step.branch_target;
    if (path->address) g_array_append_vals(pending, path, 1);
  }
  return false;
}

/* Sets the caller's pc. `*target` is where it called, or 0. */
static bool returns_to(const Search *search, unsigned number, Registers *caller, uint64_t *target) {
  const Process *process = search->process;
  const Arch *arch = process->arch;
  *target = 0;
  if (!registers_has(caller, number) || !registers_has(caller, arch->sp)) return false;
  uint64_t pc = core_code_address(process->core, caller->value[number]);
  caller->known &= (arch->callee_saved & ~register_bit(arch->link)) | register_bit(arch->sp);
  registers_set(caller, arch->pc, pc);
  return arch->is_signal_return(process_memory(process), pc) ||
         (process_is_executable(process, pc - 1) &&
          arch->call_before(process_memory(process), pc, target) != CALL_NONE);
}

/* The registers where a path began, given those at its end. The stack pointer comes from `base`. */
static bool undo_by(const Search *search, const Path *path, unsigned base, Registers *caller,
                    uint64_t *target) {
  const Arch *arch = search->process->arch;
  caller->known = 0;
  for (unsigned i = 0; i < arch->register_count; i++) {
    Term term = path->values[i];
    if (term.origin != NO_REGISTER && !term.is_stored && i != arch->pc &&
        registers_has(search->callee, i) && (is_on_stack(arch, term) ? i == base : !term.offset))
      registers_set(caller, term.origin, search->callee->value[i] - term.offset);
  }
  uint64_t sp = caller->value[arch->sp];
  for (unsigned i = 0; i < arch->register_count && registers_has(caller, arch->sp); i++) {
    uint64_t value = 0;
    if (i != arch->sp && path->saved & register_bit(i) &&
        !process_read_word(search->process, sp + path->slots[i], &value))
      registers_set(caller, i, value);
  }
  return returns_to(search, arch->link, caller, target);
}

/* With alloca, the stack pointer depends on which path was run; the frame pointer does not. */
static bool undo(const Search *search, const Path *path, Registers *caller, uint64_t *target) {
  const Arch *arch = search->process->arch;
  return undo_by(search, path, arch->fp, caller, target) ||
         undo_by(search, path, arch->sp, caller, target);
}

static bool step_from(const Search *search, uint64_t start, Path *path, Registers *caller,
                      uint64_t *target) {
  return find_path(search, start, search->callee->value[search->process->arch->pc], path) &&
         undo(search, path, caller, target);
}

static bool step_to_return(const Search *search, Registers *caller) {
  const Arch *arch = search->process->arch;
  Path path;
  uint64_t target = 0;
  if (!find_path(search, search->callee->value[arch->pc], 0, &path)) return false;
  caller->known = 0;
  for (unsigned i = 0; i < arch->register_count; i++) {
    Term term = path.values[i];
    if (term.origin == NO_REGISTER || !registers_has(search->callee, term.origin)) continue;
    uint64_t value = search->callee->value[term.origin] + term.offset;
    if (!term.is_stored || !process_read_word(search->process, value, &value))
      registers_set(caller, i, value);
  }
  return returns_to(search, arch->pc, caller, &target);
}

static bool may_begin_prologue(const Search *search, uint64_t address) {
  int sp = (int)search->process->arch->sp;
  Instruction step;
  return decoder_decode(search->decoder, process_memory(search->process), address, &step) &&
         (step.stack_change < 0 || (step.kind == INSTRUCTION_OFFSET && step.destination == sp &&
                                    step.source == sp && (int64_t)step.constant < 0));
}

/* A function without a name has a prologue before the pc, from which a path leads there. Where the
 * call that this finds is direct, it shows whether the function starts earlier still. */
static bool step_from_prologue(const Search *search, Path *path, Registers *caller) {
  uint64_t pc = search->callee->value[search->process->arch->pc];
  unsigned tried = 0;
  for (uint64_t start = pc; pc - start < PROLOGUE_REACH && tried < MOST_PROLOGUES;
       start -= SMALLEST_INSTRUCTION) {
    uint64_t target = 0;
    if (!may_begin_prologue(search, start)) continue;
    if (!find_path(search, start, pc, path)) continue;
    tried++;
    if (!undo(search, path, caller, &target)) continue;
    return (start - target < PROLOGUE_REACH && step_from(search, target, path, caller, &target)) ||
           step_from(search, start, path, caller, &target);
  }
  return false;
}

/* No path is found through a switch's table, or far into a long function. But a function has the
 * same frame at all its calls, so any will do. Without a symbol, it starts where the link register
 * was last pushed. */
static bool step_from_other_call(Search search, uint64_t function, Path *path, Registers *caller) {
  const Arch *arch = search.process->arch;
  uint64_t pc = search.callee->value[arch->pc];
  uint64_t target = 0;
  search.takes_any_call = true;
  if (function) return step_from(&search, function, path, caller, &target);
  for (uint64_t start = pc - SMALLEST_INSTRUCTION, tried = 0;
       arch->return_slot < 0 && pc - start < LONGEST_FUNCTION && tried < MOST_GUESSES;
       start -= SMALLEST_INSTRUCTION) {
    Instruction step;
    if (!decoder_decode(search.decoder, process_memory(search.process), start, &step) ||
        step.stack_change >= 0 || !(step.transferred & register_bit(arch->link)))
      continue;
    tried++;
    if (!step_from(&search, start, path, caller, &target)) continue;
    /* Variable arguments are pushed before the link register. */
    return (start - target < PROLOGUE_REACH && step_from(&search, target, path, caller, &target)) ||
           step_from(&search, start, path, caller, &target);
  }
  return false;
}

bool step_by_link_paths(const Process *process, Unwinder *unwinder, const Frame *frame,
                        uint64_t function, const Registers *callee, Registers *caller) {
  Search search = {process, unwinder_decoder(unwinder), callee,
                   .is_in_call = !frame_was_interrupted(frame)};
  if (!search.decoder) return false;
  if (!unwinder->paths) unwinder->paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  const Path *known = g_hash_table_lookup(unwinder->paths, frame->site);
  Path path;
  uint64_t target = 0;
  if (known) return undo(&search, known, caller, &target);
  bool is_found = function && step_from(&search, function, &path, caller, &target);
  if (!is_found && !search.is_in_call && step_to_return(&search, caller)) return true;
  /* A prologue of the other CPUs saves registers before it moves the stack pointer. */
  is_found = is_found || (!function && process->arch->return_slot < 0 &&
                          step_from_prologue(&search, &path, caller));
  is_found =
      is_found || (search.is_in_call && step_from_other_call(search, function, &path, caller));
  if (is_found) g_hash_table_insert(unwinder->paths, frame->site, g_memdup2(&path, sizeof path));
  return is_found;
}

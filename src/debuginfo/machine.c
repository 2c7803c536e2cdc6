#include "machine.h"

#include "operand.h"
#include "scope.h"
#include "variable_private.h"

enum {
  STACK_SIZE = 64,
  MAX_STEPS = 10000,
  MAX_NESTING = 8,
};

typedef struct {
  Expression expression;
  const FrameContext *context;
  unsigned nesting;
  Operand stack[STACK_SIZE];
  unsigned depth;
  Absence failure; /* the first since the last piece; the rest of that piece is skipped */
  Piece piece;     /* set by an operation that names something other than memory */
} Machine;

static OperandType generic(const Machine *machine) {
  return (OperandType){OPERAND_GENERIC, machine->context->process->word_size};
}

static void stop(Machine *machine, Absence absence) {
  if (!machine->failure) machine->failure = absence;
}

static void push_typed(Machine *machine, WideWord bits, OperandType type) {
  if (machine->depth < STACK_SIZE)
    machine->stack[machine->depth++] = operand_make(bits, type);
  else
    stop(machine, ABSENT_OVER_BUDGET);
}

static void push(Machine *machine, uint64_t number) {
  push_typed(machine, number, generic(machine));
}

static Operand *peek(Machine *machine, uint64_t from_top) {
  if (from_top < machine->depth) return &machine->stack[machine->depth - 1 - from_top];
  stop(machine, ABSENT_CORRUPT);
  machine->stack[0] = operand_make(0, generic(machine));
  return &machine->stack[0];
}

static Operand pop(Machine *machine) {
  Operand top = *peek(machine, 0);
  if (machine->depth) machine->depth--;
  return top;
}

static void swap(Operand *a, Operand *b) {
  Operand saved = *a;
  *a = *b;
  *b = saved;
}

/* gcc ends the range of a location list inside a call that may overwrite its register, so one that
 * goes on means that the callee is known to spare it. clang's ranges say no such thing. */
static bool vouches_for_registers(const Expression *expression) {
  Die unit = {.debug = expression->debug};
  unsigned form = expression->attribute.form;
  if (expression->debug->all->process->arch->has_stale_locations) return false;
  if ((form != DW_FORM_sec_offset && form != DW_FORM_loclistx) ||
      !dwarf_cu_die(expression->attribute.cu, &unit.raw, NULL, NULL, NULL, NULL, NULL, NULL))
    return false;
  const char *producer = die_string(&unit, DW_AT_producer);
  return producer && g_str_has_prefix(producer, "GNU ");
}

static Piece read_register(Machine *machine, uint64_t number) {
  const FrameContext *context = machine->context;
  const Arch *arch = context->process->arch;
  Piece piece = {.kind = PIECE_WORD, .word_size = generic(machine).size};
  uint64_t spared = 0;
  bool is_general = number < (arch->own_numbers ? arch->own_numbers : arch->register_count);
  uint64_t vector = number - arch->first_vector_register;
  if (vector < context->vector_registers.size / ARCH_VECTOR_SIZE) {
    piece.word_size = ARCH_VECTOR_SIZE;
    piece.word = bytes_wide_number(
        bytes_slice(context->vector_registers, vector * ARCH_VECTOR_SIZE, ARCH_VECTOR_SIZE));
  } else if (is_general && context->registers && registers_has(context->registers, number)) {
    piece.word = context->registers->value[number];
  } else if (context->spared_register && vouches_for_registers(&machine->expression) &&
             is_general && context->spared_register(context, number, &spared)) {
    piece.word = spared;
  } else {
    stop(machine, ABSENT_NOT_SAVED);
  }
  return piece;
}

static void dereference(Machine *machine, uint64_t size, OperandType type) {
  const Process *process = machine->context->process;
  uint8_t bytes[sizeof(WideWord)] = {0};
  uint64_t address = (uint64_t)pop(machine).bits;
  stop(machine,
       size <= sizeof bytes ? process_read(process, address, bytes, size) : ABSENT_UNSUPPORTED);
  push_typed(machine,
             bytes_wide_number((Bytes){bytes, MIN(size, sizeof bytes), process->arch->platform}),
             type);
}

static Die die_of_operation(Machine *machine, const Dwarf_Op *op) {
  Die die = {.debug = machine->expression.debug};
  Dwarf_Attribute *attribute = &machine->expression.attribute;
  if (attribute->cu && dwarf_getlocation_die(attribute, op, &die.raw) == 0) return die;
  stop(machine, ABSENT_CORRUPT);
  return (Die){0};
}

static OperandType type_of_operation(Machine *machine, const Dwarf_Op *op) {
  Die type = die_of_operation(machine, op);
  uint64_t size = die_number(&type, DW_AT_byte_size, 0);
  if (size == 0 || size > sizeof(WideWord)) {
    stop(machine, ABSENT_UNSUPPORTED);
    return generic(machine);
  }
  switch (die_number(&type, DW_AT_encoding, 0)) {
    case DW_ATE_float: return (OperandType){OPERAND_FLOAT, size};
    case DW_ATE_signed:
    case DW_ATE_signed_char: return (OperandType){OPERAND_SIGNED, size};
    default: return (OperandType){OPERAND_UNSIGNED, size};
  }
}

static bool attribute_of_operation(Machine *machine, const Dwarf_Op *op, Dwarf_Attribute *result) {
  Dwarf_Attribute *attribute = &machine->expression.attribute;
  if (attribute->cu && dwarf_getlocation_attr(attribute, op, result) == 0) return true;
  stop(machine, ABSENT_CORRUPT);
  return false;
}

static Bytes block_of_operation(Machine *machine, const Dwarf_Op *op) {
  Dwarf_Attribute attribute;
  Dwarf_Block block = {0};
  if (attribute_of_operation(machine, op, &attribute) && dwarf_formblock(&attribute, &block) != 0)
    stop(machine, ABSENT_CORRUPT);
  return (Bytes){block.data, block.length, machine->context->process->arch->platform};
}

static uint64_t indexed_number(Machine *machine, const Dwarf_Op *op) {
  Dwarf_Attribute attribute;
  uint64_t number = 0;
  if (attribute_of_operation(machine, op, &attribute) && dwarf_formaddr(&attribute, &number) != 0 &&
      dwarf_formudata(&attribute, &number) != 0)
    stop(machine, ABSENT_CORRUPT);
  return number;
}

static bool is_thread_local_operation(unsigned atom) {
  return atom == DW_OP_form_tls_address || atom == DW_OP_GNU_push_tls_address;
}

static void push_address(Machine *machine, const Dwarf_Op *op, uint64_t file_address) {
  const Expression *expression = &machine->expression;
  if (op + 1 < expression->ops + expression->count && is_thread_local_operation(op[1].atom)) {
    push(machine, file_address);
    return;
  }
  /* The linker leaves 0 or -1 for a variable that it discarded. */
  if (file_address == 0 || process_signed_word(machine->context->process, file_address) == -1)
    stop(machine, ABSENT_OPTIMIZED_OUT);
  push(machine, file_address + expression->debug->module->bias);
}

static void push_thread_local(Machine *machine) {
  const FrameContext *context = machine->context;
  uint64_t offset = (uint64_t)pop(machine).bits;
  uint64_t address = 0;
  stop(machine, context->thread_local_address
                    ? context->thread_local_address(context, machine->expression.debug->module,
                                                    offset, &address)
                    : ABSENT_UNSUPPORTED);
  push(machine, address);
}

static Piece run_whole(Machine *machine);

static void push_frame_base(Machine *machine, uint64_t offset) {
  Scope *scope = machine->context->scope;
  Dwarf_Attribute attribute;
  Machine inner = {.context = machine->context, .nesting = machine->nesting + 1};
  if (!scope || inner.nesting > MAX_NESTING ||
      !dwarf_attr(&scope->function.raw, DW_AT_frame_base, &attribute)) {
    stop(machine, ABSENT_OPTIMIZED_OUT);
    return;
  }
  inner.failure = expression_from_attribute(scope->function.debug, &attribute, scope->file_address,
                                            &inner.expression);
  Piece base = run_whole(&inner);
  stop(machine, base.absence);
  push(machine, (base.kind == PIECE_MEMORY ? base.address : (uint64_t)base.word) + offset);
}

static void push_entry_value(Machine *machine, EntryKey key, OperandType type) {
  const FrameContext *context = machine->context;
  WideWord value = 0;
  stop(machine,
       context->entry_value ? context->entry_value(context, key, &value) : ABSENT_OPTIMIZED_OUT);
  push_typed(machine, value, type);
}

/* Compilers ask for a register's value at entry, or for what it pointed to. */
static void run_entry_value(Machine *machine, const Dwarf_Op *op) {
  Dwarf_Attribute attribute;
  Dwarf_Op *inner = NULL;
  size_t count = 0;
  if (!attribute_of_operation(machine, op, &attribute) ||
      dwarf_getlocation(&attribute, &inner, &count) != 0 || count == 0) {
    stop(machine, ABSENT_CORRUPT);
    return;
  }
  unsigned atom = inner->atom;
  EntryKey key = {.register_number = inner->number};
  OperandType type = generic(machine);
  if (count == 1 && atom >= DW_OP_reg0 && atom <= DW_OP_reg31) {
    key.register_number = atom - DW_OP_reg0;
  } else if (count == 1 && (atom == DW_OP_regval_type || atom == DW_OP_GNU_regval_type)) {
    type = type_of_operation(machine, inner);
  } else if (count == 2 && atom >= DW_OP_breg0 && atom <= DW_OP_breg31 && inner->number == 0 &&
             (inner[1].atom == DW_OP_deref || inner[1].atom == DW_OP_deref_size)) {
    key = (EntryKey){.register_number = atom - DW_OP_breg0, .is_dereferenced = true};
    if (inner[1].atom == DW_OP_deref_size)
      type.size = CLAMP(inner[1].number, 1, generic(machine).size);
  } else if (count != 1 || atom != DW_OP_regx) {
    stop(machine, ABSENT_OPTIMIZED_OUT);
  }
  push_entry_value(machine, key, type);
  if (key.is_dereferenced) peek(machine, 0)->type = generic(machine);
}

static void point_to_variable(Machine *machine, const Dwarf_Op *op) {
  const Expression *expression = &machine->expression;
  const Scope *scope = machine->context->scope;
  Die target = expression->attribute.cu
                   ? die_at_offset(expression->debug, expression->attribute.cu, op->number)
                   : (Die){0};
  if (!target.debug) {
    stop(machine, ABSENT_CORRUPT);
    return;
  }
  machine->piece = (Piece){.kind = PIECE_POINTER,
                           .address = op->number2,
                           .target = variable_from_die(&target, scope ? scope->file_address : 0)};
}

static void run_typed(Machine *machine, const Dwarf_Op *op) {
  switch (op->atom) {
    case DW_OP_const_type:
    case DW_OP_GNU_const_type: {
      WideWord bits = bytes_wide_number(block_of_operation(machine, op));
      push_typed(machine, bits, type_of_operation(machine, op));
      break;
    }
    case DW_OP_regval_type:
    case DW_OP_GNU_regval_type:
      push_typed(machine, read_register(machine, op->number).word, type_of_operation(machine, op));
      break;
    case DW_OP_deref_type:
    case DW_OP_GNU_deref_type:
      dereference(machine, op->number, type_of_operation(machine, op));
      break;
    case DW_OP_convert:
    case DW_OP_GNU_convert:
      stop(machine, operand_convert(peek(machine, 0), op->number ? type_of_operation(machine, op)
                                                                 : generic(machine)));
      break;
    case DW_OP_reinterpret:
    case DW_OP_GNU_reinterpret:
      push_typed(machine, pop(machine).bits,
                 op->number ? type_of_operation(machine, op) : generic(machine));
      break;
    default: {
      Operand right = pop(machine);
      stop(machine, machine->depth
                        ? operand_binary(op->atom, peek(machine, 0), right, generic(machine))
                        : ABSENT_UNSUPPORTED);
    }
  }
}

static void run_operation(Machine *machine, const Dwarf_Op *op) {
  unsigned atom = op->atom;
  uint64_t number = op->number;
  switch (atom) {
    case DW_OP_lit0 ... DW_OP_lit31: push(machine, atom - DW_OP_lit0); break;
    case DW_OP_const1u ... DW_OP_consts: push(machine, number); break;
    case DW_OP_constx:
    case DW_OP_GNU_const_index: push(machine, indexed_number(machine, op)); break;
    case DW_OP_addr: push_address(machine, op, number); break;
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index: push_address(machine, op, indexed_number(machine, op)); break;
    case DW_OP_form_tls_address:
    case DW_OP_GNU_push_tls_address: push_thread_local(machine); break;

    case DW_OP_reg0 ... DW_OP_reg31:
      machine->piece = read_register(machine, atom - DW_OP_reg0);
      break;
    case DW_OP_regx: machine->piece = read_register(machine, number); break;
    case DW_OP_breg0 ... DW_OP_breg31:
      push(machine, (uint64_t)read_register(machine, atom - DW_OP_breg0).word + number);
      break;
    case DW_OP_bregx:
      push(machine, (uint64_t)read_register(machine, number).word + op->number2);
      break;
    case DW_OP_fbreg: push_frame_base(machine, number); break;
    case DW_OP_call_frame_cfa:
      if (!machine->context->cfa) stop(machine, ABSENT_NOT_SAVED);
      push(machine, machine->context->cfa);
      break;
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value: run_entry_value(machine, op); break;
    case DW_OP_GNU_parameter_ref:
      push_entry_value(machine, (EntryKey){.parameter = die_of_operation(machine, op).raw.addr},
                       generic(machine));
      break;

    case DW_OP_dup:
    case DW_OP_over:
    case DW_OP_pick: {
      Operand copy = *peek(machine, atom == DW_OP_pick ? number : atom == DW_OP_over);
      push_typed(machine, copy.bits, copy.type);
      break;
    }
    case DW_OP_drop: pop(machine); break;
    case DW_OP_swap: swap(peek(machine, 0), peek(machine, 1)); break;
    case DW_OP_rot:
      swap(peek(machine, 0), peek(machine, 1));
      swap(peek(machine, 1), peek(machine, 2));
      break;
    case DW_OP_deref: dereference(machine, generic(machine).size, generic(machine)); break;
    case DW_OP_deref_size: dereference(machine, number, generic(machine)); break;
    case DW_OP_abs:
    case DW_OP_neg:
    case DW_OP_not: stop(machine, operand_unary(atom, peek(machine, 0))); break;
    case DW_OP_plus_uconst:
      stop(machine, operand_binary(DW_OP_plus, peek(machine, 0),
                                   operand_make(number, generic(machine)), generic(machine)));
      break;

    case DW_OP_stack_value: {
      Operand value = pop(machine);
      machine->piece =
          (Piece){.kind = PIECE_WORD, .word = value.bits, .word_size = value.type.size};
      break;
    }
    case DW_OP_implicit_value:
      machine->piece = (Piece){.kind = PIECE_BYTES, .bytes = block_of_operation(machine, op)};
      break;
    case DW_OP_implicit_pointer:
    case DW_OP_GNU_implicit_pointer: point_to_variable(machine, op); break;
    case DW_OP_GNU_uninit: stop(machine, ABSENT_NOT_INITIALIZED); break;
    case DW_OP_nop: break;
    default: run_typed(machine, op);
  }
}

/* The operation that a branch leads to; one past the last ends the expression. */
static size_t branch_target(Machine *machine, const Dwarf_Op *op) {
  const Expression *expression = &machine->expression;
  uint64_t offset = op->offset + 3 + (int16_t)op->number;
  for (size_t i = 0; i < expression->count; i++)
    if (expression->ops[i].offset == offset) return i;
  if ((int16_t)op->number < 0 || offset < expression->ops[expression->count - 1].offset)
    stop(machine, ABSENT_CORRUPT);
  return expression->count;
}

static bool ends_piece(const Dwarf_Op *op) {
  return op->atom == DW_OP_piece || op->atom == DW_OP_bit_piece;
}

/* Runs from operation `*next` up to the next piece operation or the end. */
static Piece run_piece(Machine *machine, size_t *next) {
  const Expression *expression = &machine->expression;
  for (unsigned steps = 0; *next < expression->count && !ends_piece(&expression->ops[*next]);) {
    const Dwarf_Op *op = &expression->ops[(*next)++];
    if (++steps > MAX_STEPS) stop(machine, ABSENT_OVER_BUDGET);
    if (machine->failure) continue;
    if (op->atom != DW_OP_skip && op->atom != DW_OP_bra)
      run_operation(machine, op);
    else if (op->atom == DW_OP_skip || pop(machine).bits)
      *next = branch_target(machine, op);
  }
  Piece piece = machine->piece;
  if (piece.kind == PIECE_ABSENT && !machine->depth) stop(machine, ABSENT_OPTIMIZED_OUT);
  if (machine->failure)
    piece = (Piece){.kind = PIECE_ABSENT, .absence = machine->failure};
  else if (piece.kind == PIECE_ABSENT)
    piece = (Piece){.kind = PIECE_MEMORY, .address = peek(machine, 0)->bits};
  return piece;
}

static Piece run_whole(Machine *machine) {
  size_t next = 0;
  if (machine->failure) return (Piece){.absence = machine->failure};
  return run_piece(machine, &next);
}

static void start(Machine *machine, const Expression *expression, const FrameContext *context) {
  machine->expression = *expression;
  machine->context = context;
  machine->nesting = machine->depth = 0;
  machine->failure = PRESENT;
  machine->piece = (Piece){0};
}

void expression_locate(const Expression *expression, const FrameContext *context,
                       Location *location) {
  size_t next = 0;
  unsigned rounds = 0;
  location->count = 0;
  do {
    Machine machine;
    start(&machine, expression, context);
    Piece *piece = &location->pieces[location->count++];
    *piece = run_piece(&machine, &next);
    if (next == expression->count) break;
    const Dwarf_Op *op = &expression->ops[next++];
    piece->bit_size = op->atom == DW_OP_piece ? 8 * op->number : op->number;
    piece->bit_offset = op->atom == DW_OP_piece ? 0 : op->number2;
    if (!piece->bit_size && next < expression->count) location->count--;
  } while (next < expression->count && ++rounds < LOCATION_MAX_PIECES);
  if (!location->count) location->pieces[location->count++] = (Piece){.absence = ABSENT_CORRUPT};
}

Absence expression_compute_wide(const Expression *expression, const FrameContext *context,
                                const uint64_t *object, WideWord *result) {
  Machine machine;
  start(&machine, expression, context);
  if (object) push(&machine, *object);
  Piece piece = run_whole(&machine);
  if (piece.kind == PIECE_MEMORY) *result = peek(&machine, 0)->bits;
  if (piece.kind == PIECE_WORD) *result = piece.word;
  return piece.kind == PIECE_BYTES || piece.kind == PIECE_POINTER ? ABSENT_UNSUPPORTED
                                                                  : piece.absence;
}

Absence expression_compute(const Expression *expression, const FrameContext *context,
                           uint64_t *result) {
  WideWord wide = 0;
  Absence absence = expression_compute_wide(expression, context, NULL, &wide);
  *result = (uint64_t)wide;
  return absence;
}

Absence expression_load(const Expression *expression, const FrameContext *context, uint64_t *word) {
  Machine machine;
  start(&machine, expression, context);
  Piece piece = run_whole(&machine);
  if (piece.kind == PIECE_MEMORY) return process_read_word(context->process, piece.address, word);
  *word = (uint64_t)piece.word;
  return piece.kind == PIECE_WORD || piece.absence ? piece.absence : ABSENT_UNSUPPORTED;
}

/* What the decoders of several CPUs do alike. */
#include "decoder.h"

void describe_write(Instruction *instruction, int destination) {
  if (destination != NO_REGISTER) instruction->written |= register_bit(destination);
}

static void describe_result(Instruction *instruction, InstructionKind kind, int destination,
                            unsigned size) {
  if (destination == NO_REGISTER) return;
  describe_write(instruction, destination);
  instruction->kind = kind;
  instruction->destination = destination;
  instruction->destination_size = size;
}

void describe_offset(Instruction *instruction, int destination, int source, uint64_t constant,
                     unsigned size) {
  instruction->kind = INSTRUCTION_PADDING;
  describe_result(instruction, INSTRUCTION_OFFSET, destination, size);
  instruction->source = source;
  instruction->constant = constant;
}

void describe_sum(Instruction *instruction, int destination, int source, int addend,
                  unsigned size) {
  describe_offset(instruction, destination, MAX(source, addend), 0, size);
  if (source == NO_REGISTER || addend == NO_REGISTER) return;
  describe_result(instruction, INSTRUCTION_SUM, destination, size);
  instruction->source = source;
  instruction->addend = addend;
}

void describe_test(Instruction *instruction, int source, uint64_t constant, unsigned size) {
  instruction->kind = INSTRUCTION_TEST;
  instruction->source = source;
  instruction->constant = constant;
  instruction->source_size = size;
}

void describe_branch(Instruction *instruction, InstructionKind kind, int source, uint64_t target) {
  instruction->kind = kind;
  instruction->source = source;
  *(kind == INSTRUCTION_CALL ? &instruction->call_target : &instruction->branch_target) = target;
}

void describe_access(Instruction *instruction, const Code *code, Access access, int data,
                     MemoryOperand place) {
  unsigned word_size = code->bytes.platform.word_size;
  place.is_write = access == ACCESS_STORE;
  place.is_narrow = word_size == sizeof(uint32_t);
  place.scale = place.scale ? place.scale : 1;
  instruction->memory[instruction->memory_count++] = place;
  instruction->may_access_more = !place.size;
  if (access != ACCESS_STORE) describe_write(instruction, data);
  if (access == ACCESS_LOAD) describe_result(instruction, INSTRUCTION_LOAD, data, word_size);
  if (access == ACCESS_STORE && data != NO_REGISTER && place.size == word_size)
    instruction->transferred = register_bit(data);
}

CallKind decode_call_before(Decode decode, unsigned unit, MemoryReader memory,
                            uint64_t return_address, uint64_t *target) {
  enum { LONGEST_CALL = 6 };
  CallKind found = return_address % unit ? CALL_NONE : CALL_UNREADABLE;
  for (unsigned length = unit; length <= LONGEST_CALL && return_address % unit == 0;
       length += unit) {
    uint8_t bytes[LONGEST_CALL];
    Code code = {{bytes, length, memory.platform}, return_address - length, .memory = memory};
    Instruction call = {.address = code.address};
    if (memory_read(memory, code.address, bytes, length)) break;
    if (found == CALL_UNREADABLE) found = CALL_NONE;
    if (!decode(NULL, &code, &call) || call.length != length || call.kind != INSTRUCTION_CALL)
      continue;
    *target = call.call_target;
    found = call.call_target ? CALL_DIRECT : CALL_INDIRECT;
  }
  return found;
}

static Absence read_text(const void *source, uint64_t address, void *buffer, size_t size) {
  const Code *text = source;
  Bytes part = bytes_slice(text->bytes, address - text->address, size);
  if (!size || part.size < size) return ABSENT_UNMAPPED;
  memcpy(buffer, part.data, size);
  return PRESENT;
}

bool decode_to_branch(Decode decode, unsigned unit, Bytes code, uint64_t address, Range targets,
                      size_t *at) {
  const Code text = {code, .address = address};
  for (*at += -*at % unit; *at < code.size; *at += unit) {
    Code next = {bytes_slice(code, *at, LONGEST_INSTRUCTION), address + *at,
                 .memory = {&text, read_text, code.platform}};
    Instruction branch = {.address = next.address};
    if (decode(NULL, &next, &branch) &&
        range_contains(targets, branch.call_target | branch.branch_target))
      return true;
  }
  return false;
}

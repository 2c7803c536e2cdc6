/* The process's machine code, decoded. None of this layer needs symbols or debug info. */
#pragma once

#include "coreinspect/arch/instruction.h"
#include "coreinspect/unwind/stack.h"

typedef struct CodeReader CodeReader;

CodeReader *code_reader_create(DebugInfo *info);
void code_reader_destroy(CodeReader *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeReader, code_reader_destroy)

bool code_decode(CodeReader *code, uint64_t address, Instruction *instruction);
/* True once decoding has failed for want of this CPU's library. */
bool code_lacks_decoder(const CodeReader *code);
/* True if an instruction that was decoded loads a constant from here, among the code. */
bool code_is_data(const CodeReader *code, uint64_t address);
/* The assembly text of an instruction that was decoded. The caller frees it. */
char *code_spell(CodeReader *code, uint64_t address);

/* The call instruction that a frame is in. */
bool code_call_of(CodeReader *code, const Frame *frame, Instruction *call);

/* Where a call or jump leads, past any stub of the linker's; 0 if that was computed. */
uint64_t code_destination(CodeReader *code, const Instruction *branch);

/* The symbol of the function at `address`, as it is mangled; "" if it has none. */
const char *code_symbol_name(const CodeReader *code, uint64_t address);

/* Appends the string at `address`, if it is text in a part of a binary that cannot be written. */
bool code_read_constant(const Process *process, uint64_t address, GString *text);

/* The length of the longest start of `text` that is a whole string constant of the module. */
size_t code_constant_prefix(const Module *module, const char *text);

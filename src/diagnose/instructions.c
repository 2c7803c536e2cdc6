/* Instructions that cannot run, or that exist to stop the program. */
#include <signal.h>

#include "rules.h"

static bool read_divisor(Diagnosis *diag, int64_t *divisor) {
  const Instruction *divide = &diag->instruction;
  uint64_t word = divide->source == NO_REGISTER ? 0 : diag->registers.value[divide->source];
  uint64_t address = 0;
  if (origin_kind(diag) != INSTRUCTION_DIVIDE ||
      (divide->source == NO_REGISTER &&
       (!divide->memory_count || !operand_address(diag, divide->memory, &address) ||
        process_read_uint(diag->process, address, MIN(divide->source_size, sizeof word), &word))))
    return false;
  *divisor = sign_extend(word, 8 * (uint64_t)divide->source_size);
  return true;
}

bool division_is_harmless(Diagnosis *diag) {
  int64_t divisor = 0;
  return read_divisor(diag, &divisor) && divisor && divisor != -1;
}

static void rule_arithmetic(Diagnosis *diag) {
  int64_t divisor = 0;
  bool is_known = read_divisor(diag, &divisor);
  if (diag->signal.code != FPE_INTDIV && diag->signal.code != FPE_FLTDIV) {
    conclude(diag, CAUSE_UNKNOWN, "floating-point exception");
  } else if (divisor) {
    add_evidence(diag,
                 "the divisor is %" G_GINT64_FORMAT ", and the quotient does not fit its type",
                 divisor);
    conclude(diag, CAUSE_DIVISION_OVERFLOW, "overflow in an integer division%s",
             divisor != -1                        ? ""
             : diag->instruction.source_size == 4 ? " (INT_MIN / -1)"
             : diag->instruction.source_size == 8 ? " (LONG_MIN / -1)"
                                                  : "");
  } else if (!is_known || !rule_freed_divisor(diag)) {
    if (is_known) add_evidence(diag, "the divisor is 0");
    if (!is_known && diag->signal.code == FPE_INTDIV)
      add_inference(diag, "the divisor was 0, unless the quotient overflowed");
    conclude(diag, CAUSE_DIVISION_BY_ZERO, "division by zero");
  }
}

/* clang says why it traps in the name of a function that it pretends to have inlined. */
bool read_trap_reason(Diagnosis *diag) {
  Cause *cause = diag->cause;
  const char *name = diag->frame->site->frames->function;
  if (!diag->has_instruction || !name || !g_str_has_prefix(name, "__clang_trap_msg$")) return false;
  g_auto(GStrv) parts = g_strsplit(name, "$", 3);
  g_auto(GStrv) place =
      g_regex_split_simple("^\\S+:\\d+: ", parts[2] ? parts[2] : "", G_REGEX_RAW, 0);
  if (!*place) return false;
  cause->message = g_strdup(place[place[1] != NULL]);
  cause->message_is_code = true;
  cause->brief = brief_of_hardening(cause->message);
  set_identity(diag, cause->message);
  note_instruction(diag);
  return strstr(cause->message, "ssertion") ? conclude(diag, CAUSE_ASSERTION, "assertion failed")
                                            : conclude(diag, CAUSE_TRAP, "trap");
}

/* A 32-bit Arm divides in a library routine, whose helper for a divisor of 0 raises the signal. */
static bool rule_software_division(Diagnosis *diag) {
  enum { REACH = 8 };
  const Stack *stack = diag->cause->stack;
  uint32_t end = MIN(stack_depth(stack), diag->cause->origin + REACH);
  bool is_found = false;
  for (uint32_t number = diag->cause->origin; number < end; number++) {
    const char *name = position_at(stack, number).source->function;
    if (name && g_str_has_prefix(name, "__aeabi_") && g_str_has_suffix(name, "div0"))
      is_found = true;
    if (!is_found || (name && g_str_has_prefix(name, "__") && strstr(name, "div"))) continue;
    blame_from(diag, number);
    break;
  }
  return is_found && conclude(diag, CAUSE_DIVISION_BY_ZERO, "division by zero");
}

bool rule_instruction(Diagnosis *diag) {
  Cause *cause = diag->cause;
  if (cause->signal == SIGFPE && rule_software_division(diag)) return true;
  if (diag->signal.has_details && diag->signal.code <= 0) return false;
  bool is_trap = origin_kind(diag) == INSTRUCTION_TRAP;
  /* A whole instruction is illegal only by the CPU's word, which a handler may have lost. */
  bool may_be_sent = !diag->signal.has_details && diag->has_instruction &&
                     (has_handler_run(diag) || diag->instruction.is_basic);
  if (cause->signal == SIGFPE && diag->signal.has_details) {
    rule_arithmetic(diag);
  } else if (is_trap && is_called_by_runtime(diag, "__stack_chk_fail")) {
    conclude(diag, CAUSE_STACK_CORRUPTION, "smashed stack canary");
  } else if (is_trap && cause->blamed > cause->origin && is_in_allocator(diag)) {
    conclude_corruption(diag);
  } else if (is_trap) {
    add_inference(diag,
                  "compilers emit it for __builtin_trap, for failed checks, and where behaviour is "
                  "undefined");
    conclude(diag, CAUSE_TRAP, "trap instruction");
  } else if (cause->signal == SIGILL && !may_be_sent) {
    if (!code_lacks_decoder(diag->code))
      add_inference(diag, diag->has_instruction
                              ? "this CPU does not have the instruction"
                              : "the bytes there are no instruction that is known");
    conclude(diag, CAUSE_ILLEGAL_INSTRUCTION, "illegal instruction");
  } else {
    return false;
  }
  cause->has_address = true;
  cause->address = is_trap ? diag->instruction.address : diag->frame->pc;
  note_instruction(diag);
  return true;
}

/* The program went to an address that holds no code. */
#include "coreinspect/debuginfo/cfi.h"
#include "coreinspect/diagnose/signature.h"
#include "rules.h"

/* The kernel maps libraries downwards from the dynamic linker, each right under the last. */
bool is_unloaded_code(const Process *process, uint64_t address) {
  uint64_t reach = (uint64_t)1 << (process->word_size == sizeof(uint64_t) ? 32 : 24);
  uint64_t linker = core_auxv(process->core, AT_BASE);
  if (!linker || process_is_mapped(process, address) ||
      ranges_find(process->core->mappings, address))
    return false;
  uint64_t lowest = linker;
  uint64_t highest = linker;
  FOR_EACH_POINTER (const Module, module, process->modules) {
    if (module == process->executable || module->name[0] == '[') continue;
    lowest = MIN(lowest, module->range.start);
    highest = MAX(highest, module->range.end);
  }
  return address + reach >= lowest && address < highest + (1 << 20);
}

static bool conclude_unloaded(Diagnosis *diag, const Frame *caller) {
  const Process *process = diag->process;
  uint64_t address = diag->cause->address;
  bool has_returned =
      process_word_or_zero(process, diag->frame->sp - process->word_size) == address;
  add_evidence(diag, "nothing is mapped there, among the libraries");
  add_inference(diag, "the code was unloaded, as by dlclose, while it was still in use");
  /* No frame is left to sign, but a library is always mapped at the start of a page. */
  g_autofree char *offset = g_strdup_printf("%x", (unsigned)(address % NULL_PAGE));
  if (!caller || has_returned || !process_module_at(process, caller->pc) ||
      module_is_runtime(caller->site->module))
    set_identity(diag, offset);
  return conclude(diag, CAUSE_UNLOADED_CODE, "%s unloaded code",
                  has_returned ? "return into"
                  : caller     ? "call into"
                               : "run of");
}

/* A return leaves its target just below the stack, or in the link register. A call or a jump does
 * not. Some CPUs drop the low bits of the target, or a signature in the high ones. */
static bool has_returned_to(const Diagnosis *diag, uint64_t address) {
  const Process *process = diag->process;
  const Arch *arch = process->arch;
  uint64_t compared = arch->has_link_register ? arch->code_address_mask & ~(uint64_t)3 : UINT64_MAX;
  uint64_t popped = 0;
  if (!process_read_word(process, diag->frame->sp - process->word_size, &popped) &&
      !((popped ^ address) & compared))
    return true;
  return arch->has_link_register && diag->cause->stack->end != END_TRUNCATED &&
         registers_has(&diag->registers, arch->link) &&
         !((diag->registers.value[arch->link] ^ address) & compared);
}

/* The function that returned has left no frame, but its last call left a return address below the
 * overrun. That fits only if the function's frame ends at the stack pointer. */
static void name_returned_function(Diagnosis *diag) {
  enum { LARGEST_FRAME = 1 << 16 };
  const Process *process = diag->process;
  DebugInfo *info = diag->cause->stack->info;
  uint64_t top = diag->frame->sp;
  uint64_t word = 0;
  if (process->arch->has_link_register) return;
  for (uint64_t sp = top - process->word_size;
       top - sp < LARGEST_FRAME && !process_read_word(process, sp - process->word_size, &word);
       sp -= process->word_size) {
    uint64_t target = 0;
    uint64_t cfa = 0;
    if (!process_is_executable(process, word) ||
        process->arch->call_before(process_memory(process), word, &target) == CALL_NONE)
      continue;
    Frame frame = {word, .site = debug_info_site(info, word - 1)};
    Registers registers = {0};
    registers_set(&registers, process->arch->sp, sp);
    if (!frame.site->row || cfi_row_frame_address(frame.site->row, &registers, &cfa) || cfa != top)
      continue;
    Position position = {diag->cause->stack, &frame,
                         site_outermost(debug_info_describe(info, frame.site))};
    diag->cause->signed_as = signature_frame_name((LogicalFrame){.position = position});
    if (diag->cause->signed_as)
      add_inference(diag, "the function that returned was %s", diag->cause->signed_as);
    return;
  }
}

static bool has_caller(const Diagnosis *diag) {
  return diag->frame->number < stack_last_sure_frame(diag->cause->stack)->number;
}

const char *transfer_word(const Diagnosis *diag) {
  bool is_call = diag->has_instruction && diag->instruction.address != diag->cause->address
                     ? diag->instruction.kind == INSTRUCTION_CALL
                     : has_caller(diag);
  return is_call ? "call" : "jump";
}

bool rule_bad_pc(Diagnosis *diag) {
  Cause *cause = diag->cause;
  const Frame *caller = has_caller(diag) ? diag->frame + 1 : NULL;
  const Module *module = process_module_at(diag->process, cause->address);
  const GElf_Phdr *load = module ? module_load_at(module, cause->address) : NULL;
  if (load && load->p_flags & PF_X && !process_is_executable(diag->process, cause->address)) {
    add_evidence(diag, "that is code of %s, whose page the program has made non-executable",
                 module->name);
    return conclude(diag, CAUSE_BAD_ADDRESS, "jump to code that may not run");
  }
  if (is_unloaded_code(diag->process, cause->address)) return conclude_unloaded(diag, caller);
  if (!caller && has_returned_to(diag, cause->address)) {
    conclude_smashed(diag, "return address", cause->address);
    name_returned_function(diag);
    return true;
  }
  if (rule_freed_object(diag) || rule_poison(diag)) return true;
  if (cause->address >= NULL_PAGE) {
    note_place(diag);
    return conclude(diag, CAUSE_BAD_ADDRESS, "%s to a bad address", transfer_word(diag));
  }
  Instruction call;
  if (caller && code_call_of(diag->code, caller, &call))
    name_null_pointer(diag, caller, call.source, 0);
  return conclude(diag, CAUSE_NULL_CALL, "%s through a null pointer", transfer_word(diag));
}

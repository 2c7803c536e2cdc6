#include "coreinspect/debuginfo/compilation.h"

#include "scope.h"

/* Nothing records the -g level, but line tables come without a single type or prototype. */
static bool mentions_types(Die *parent, unsigned depth) {
  FOR_EACH_CHILD (child, parent) {
    if (die_has(&child, DW_AT_type) || die_has(&child, DW_AT_prototyped) ||
        die_has(&child, DW_AT_byte_size) || die_tag(&child) == DW_TAG_imported_unit)
      return true;
    if (depth < DIE_MAX_DEPTH && mentions_types(&child, depth + 1)) return true;
  }
  return false;
}

Compilation scope_compilation(Scope *scope) {
  /* Under LTO, the unit that holds the code only refers to the one that describes it. */
  Die declaration = die_declaration(&scope->call);
  Die described_in = die_unit(&declaration);
  Die unit = die_unit(&scope->function);
  const char *producer = die_string(&unit, DW_AT_producer);
  bool is_assembly = die_number(&unit, DW_AT_language, 0) == DW_LANG_Mips_Assembler;
  return (Compilation){producer ? producer : "", !is_assembly && !mentions_types(&described_in, 0)};
}

bool scope_is_declared_noreturn(Scope *scope) {
  return scope && die_flag(&scope->call, DW_AT_noreturn);
}

unsigned scope_declared_line(Scope *scope) {
  return scope ? die_number(&scope->call, DW_AT_decl_line, 0) : 0;
}

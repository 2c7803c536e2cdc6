#include "coreinspect/value/naming.h"

#include "coreinspect/debuginfo/demangle.h"
#include "inspector.h"

enum { MAX_STEPS = 32 };

static const Member *member_at(Type *type, uint64_t offset) {
  size_t count = 0;
  const Member *members = type_members(type, &count);
  const Member *found = NULL;
  for (const Member *member = members; member != members + count; member++) {
    uint64_t start = member->bit_offset / 8;
    uint64_t size = member->bit_size ? (member->bit_offset % 8 + member->bit_size + 7) / 8
                                     : type_size(member->type);
    /* An empty base shares its place with the first member. */
    if (!member->is_virtual && offset >= start && offset - start < size &&
        (!found || (found->is_base && type_size(found->type) == 1)))
      found = member;
  }
  return found;
}

TypePart type_append_path(Type *type, uint64_t offset, uint64_t size, GString *path) {
  Type *named = NULL;
  for (unsigned step = 0; step < MAX_STEPS; step++) {
    TypeKind kind = type_kind(type);
    bool is_wanted = size && type_size(type) <= size && kind != TYPE_ARRAY;
    if (is_wanted || (kind != TYPE_ARRAY && kind != TYPE_STRUCT))
      return (TypePart){offset < type_size(type) ? type : NULL, named};
    if (kind == TYPE_ARRAY) {
      type = type_target(type);
      if (type_size(type) == 0 || type_size(type) == SIZE_UNKNOWN) break;
      g_string_append_printf(path, "[%" G_GUINT64_FORMAT "]", offset / type_size(type));
      offset %= type_size(type);
      named = NULL;
      continue;
    }
    const Member *member = member_at(type, offset);
    if (!member) break;
    /* What lies inside a library's class is of no help to its user. */
    bool is_internal = g_str_has_prefix(type_class_name(type), "std::");
    if (member->name && !is_internal) g_string_append_printf(path, ".%s", member->name);
    named = !is_internal ? NULL : named ? named : type;
    offset -= member->bit_offset / 8;
    type = member->type;
  }
  return (TypePart){0};
}

bool address_append_name(Inspector *inspector, uint64_t address, uint64_t size, GString *name,
                         TypePart *part) {
  Module *module = process_module_at(inspector->process, address);
  Symbol symbol;
  if (!module || !module_symbol_at(module, address, SYMBOL_DATA, &symbol)) return false;
  g_autofree char *plain = demangle_symbol(symbol.name);
  const Variable *local =
      strchr(plain, '.') ? debug_info_static_of_symbol(inspector->info, &symbol) : NULL;
  g_string_append(name, local ? variable_name(local) : plain);
  /* It is the whole variable, so there is no member to search the debug info for. */
  if (!part && address == symbol.address && symbol.size && symbol.size <= size) return true;
  size_t length = name->len;
  Global global = {.variable = local, .has_symbol = true, .symbol = symbol};
  TypePart found = {0};
  if (local ||
      (debug_info_may_search(inspector->info, module) &&
       inspector_find_global(inspector, plain, &(NameContext){.symbol = &symbol}, &global) &&
       global.variable && global.has_symbol && global.symbol.address == symbol.address))
    found = type_append_path(value_of_global(inspector, (Position){0}, &global).type,
                             address - symbol.address, size, name);
  if (!found.type && address != symbol.address && symbol.size > size)
    g_string_append_printf(g_string_truncate(name, length), "+0x%" G_GINT64_MODIFIER "x",
                           address - symbol.address);
  if (part) *part = found;
  return true;
}

bool address_find_symbol(Inspector *inspector, uint64_t address, Symbol *symbol) {
  Module *module = process_module_at(inspector->process, address);
  return module && (module_symbol_at(module, address, SYMBOL_CODE, symbol) ||
                    module_symbol_at(module, address, SYMBOL_DATA, symbol));
}

void address_append_symbol(Inspector *inspector, uint64_t address, GString *out) {
  Symbol symbol;
  if (!address_find_symbol(inspector, address, &symbol)) return;
  if (symbol.kind == SYMBOL_CODE)
    address = arch_instruction_address(inspector->process->arch, address);
  g_autofree char *name = demangle_symbol(symbol.name);
  g_string_append_printf(out, " <%s%s", name, strstr(symbol.name, ".cold") ? ".cold" : "");
  if (address != symbol.address)
    g_string_append_printf(out, "+%" G_GUINT64_FORMAT, address - symbol.address);
  g_string_append_c(out, '>');
}

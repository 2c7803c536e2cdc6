#include "lines.h"
#include "scope.h"
#include "type_private.h"
#include "variable_private.h"

static void read_constant(Variable *variable, Dwarf_Attribute *attribute) {
  Dwarf_Block block;
  uint64_t number = 0;
  const char *string = NULL;
  if (dwarf_formblock(attribute, &block) == 0) {
    variable->constant = (Piece){.kind = PIECE_BYTES, .bytes = bytes_of(block.data, block.length)};
  } else if (die_constant(&variable->die, DW_AT_const_value, &number)) {
    bool is_negative = (int64_t)number < 0 && type_is_signed(variable->type);
    variable->constant = (Piece){.kind = PIECE_WORD,
                                 .word = is_negative ? (WideWord)(int64_t)number : number,
                                 .word_size = sizeof(WideWord)};
  } else if ((string = die_string(&variable->die, DW_AT_const_value))) {
    variable->constant =
        (Piece){.kind = PIECE_BYTES, .bytes = bytes_of(string, strlen(string) + 1)};
  }
  variable->absence = variable->constant.kind ? PRESENT : ABSENT_UNSUPPORTED;
}

const Variable *variable_from_die(Die *die, uint64_t file_address) {
  Variable *variable = module_debug_keep(die->debug, g_new0(Variable, 1));
  variable->die = *die;
  variable->name = die_name(die);
  variable->is_indirect = variable->name && *variable->name == '&';
  if (variable->is_indirect) variable->name++;
  Die enumeration = die_tag(die) == DW_TAG_enumerator ? die_parent(die) : (Die){0};
  variable->type = enumeration.debug ? type_from_die(die->debug, &enumeration) : type_of_die(die);
  if (die_tag(die) == DW_TAG_variable) variable->declared_at = die_number(die, DW_AT_decl_line, 0);
  variable->absence = ABSENT_OPTIMIZED_OUT;
  Dwarf_Attribute attribute;
  if (die_attribute(die, DW_AT_location, &attribute))
    variable->absence =
        expression_from_attribute(die->debug, &attribute, file_address, &variable->expression);
  else if (die_attribute(die, DW_AT_const_value, &attribute))
    read_constant(variable, &attribute);
  return variable;
}

const char *variable_name(const Variable *variable) { return variable->name; }
bool variable_is_indirect(const Variable *variable) { return variable->is_indirect; }

int variable_register(const Variable *variable) {
  unsigned atom =
      !variable->absence && variable->expression.count == 1 ? variable->expression.ops->atom : 0;
  return atom >= DW_OP_reg0 && atom <= DW_OP_reg31 ? (int)(atom - DW_OP_reg0) : -1;
}

void variable_locate(const Variable *variable, const FrameContext *context, Location *location) {
  location->count = 1;
  if (variable->absence)
    location->pieces[0] = (Piece){.absence = variable->absence};
  else if (variable->constant.kind)
    location->pieces[0] = variable->constant;
  else
    expression_locate(&variable->expression, context, location);
}

static bool compute_bound(Die *dimension, unsigned name, const FrameContext *context,
                          uint64_t *bound) {
  Dwarf_Attribute attribute;
  Dwarf_Block block;
  Expression expression;
  if (!context->scope || !die_attribute(dimension, name, &attribute)) return false;
  uint64_t file_address = context->scope->file_address;
  if (dwarf_formblock(&attribute, &block) == 0) {
    /* libdw parses an expression only under the name of an attribute that usually has one. */
    attribute.code = DW_AT_location;
    return !expression_from_attribute(dimension->debug, &attribute, file_address, &expression) &&
           !expression_compute(&expression, context, bound);
  }
  Die holder = die_follow(dimension->debug, &attribute);
  const Variable *variable = holder.debug ? variable_from_die(&holder, file_address) : NULL;
  return variable && variable->expression.count &&
         type_size(variable->type) == context->process->word_size &&
         !expression_load(&variable->expression, context, bound);
}

static Type *with_lengths(Type *type, const FrameContext *context, unsigned depth) {
  Type *array = type_strip(type);
  if (array->kind != TYPE_ARRAY || type_size(array) != SIZE_UNKNOWN || depth > TYPE_MAX_DEPTH ||
      die_is_fortran(&array->die))
    return type;
  uint64_t length = array->length;
  if (length == SIZE_UNKNOWN && !compute_bound(&array->dimension, DW_AT_count, context, &length))
    length = compute_bound(&array->dimension, DW_AT_upper_bound, context, &length) ? length + 1
                                                                                   : SIZE_UNKNOWN;
  Type *element = with_lengths(type_next(array), context, depth + 1);
  /* clang may keep only half of the word that it says the length is in. */
  unsigned sp = context->process->arch->sp;
  if (array->length == SIZE_UNKNOWN && context->cfa && registers_has(context->registers, sp) &&
      length > (context->cfa - context->registers->value[sp]) / MAX(type_size(element), 1))
    length = SIZE_UNKNOWN;
  return type_array_of(element, length);
}

Type *variable_type(const Variable *variable, const FrameContext *context) {
  return with_lengths(variable->type, context, 0);
}

static bool is_in_prologue(Scope *scope) {
  uint64_t entry = die_entry(&scope->function);
  return scope->file_address >= entry &&
         scope->file_address < unit_prologue_end(unit_of(&scope->function), entry);
}

/* What the caller put on the stack is there from the start, if it is found from the CFA. */
static bool is_in_callers_frame(const Variable *variable, Scope *scope) {
  Dwarf_Attribute attribute;
  Expression base;
  return (int64_t)variable->expression.ops[0].number >= 0 &&
         dwarf_attr(&scope->function.raw, DW_AT_frame_base, &attribute) &&
         !expression_from_attribute(scope->function.debug, &attribute, scope->file_address,
                                    &base) &&
         base.ops[0].atom == DW_OP_call_frame_cfa;
}

bool variable_is_unset(const Variable *variable, Scope *scope, unsigned line) {
  const Expression *expression = &variable->expression;
  if (variable->absence || !expression->count || expression->attribute.form != DW_FORM_exprloc ||
      expression->ops[0].atom != DW_OP_fbreg)
    return false;
  /* Clean-up code comes last, but has the line of the declaration that it is for. */
  int8_t *is_ahead = &((Variable *)variable)->is_ahead;
  if (line && variable->declared_at > line && !*is_ahead)
    *is_ahead = unit_line_is_passed(unit_of(&scope->function), die_entry(&scope->function),
                                    scope->file_address, variable->declared_at)
                    ? -1
                    : 1;
  if (*is_ahead > 0) return true;
  if (!scope->is_in_prologue) scope->is_in_prologue = is_in_prologue(scope) ? 1 : -1;
  return scope->is_in_prologue > 0 && !is_in_callers_frame(variable, scope);
}

static void collect(Die *parent, int tag, GArray *dies) {
  FOR_EACH_CHILD (child, parent) {
    int own = die_tag(&child);
    /* Go lists a function's results among its parameters. */
    if (own == DW_TAG_formal_parameter && die_flag(&child, DW_AT_variable_parameter) &&
        die_is_go(&child))
      own = DW_TAG_variable;
    if (own == tag && !die_has(&child, DW_AT_declaration)) g_array_append_val(dies, child);
    if (own != DW_TAG_GNU_formal_parameter_pack || tag != DW_TAG_formal_parameter) continue;
    FOR_EACH_CHILD (packed, &child) g_array_append_val(dies, packed);
  }
}

static bool is_of_interest(Die *die) {
  const char *name = die_name(die);
  if (!name || *name == '~' || *name == '.' || strcmp(name, "__PRETTY_FUNCTION__") == 0 ||
      strcmp(name, "__func__") == 0)
    return false;
  return !die_flag(die, DW_AT_artificial) || !g_str_has_prefix(name, "__") ||
         strcmp(name, "__closure") == 0;
}

/* An inlined or cloned function lists only the variables that survived, in any order and any block.
 * Its origin lists them all, in the order of the source. */
static void list_variables(Scope *scope, VariableSet set, GPtrArray *variables) {
  int tag = set == VARIABLES_LOCALS ? DW_TAG_variable : DW_TAG_formal_parameter;
  g_autoptr(GArray) concrete = g_array_new(FALSE, FALSE, sizeof(Die));
  g_autoptr(GArray) ordered = g_array_new(FALSE, FALSE, sizeof(Die));
  for (unsigned i = set == VARIABLES_LOCALS ? scope->block_count + 1 : 1; i-- > 0;) {
    Die *parent = i ? &scope->blocks[i - 1] : &scope->call;
    Die origin = die_has(parent, DW_AT_abstract_origin) ? die_origin(parent) : (Die){0};
    collect(&origin, tag, ordered);
    collect(parent, tag, ordered);
    collect(parent, tag, concrete);
  }
  g_autoptr(GHashTable) survivors = g_hash_table_new(NULL, NULL);
  for (guint i = concrete->len; i-- > 0;) {
    Die *die = &g_array_index(concrete, Die, i);
    g_hash_table_insert(survivors, die_declaration(die).raw.addr, die);
  }
  g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
  FOR_EACH_ELEMENT (Die, die, ordered) {
    void *identity = die_declaration(die).raw.addr;
    Die *survivor = g_hash_table_lookup(survivors, identity);
    if (g_hash_table_add(listed, identity) && is_of_interest(die))
      g_ptr_array_add(variables,
                      (void *)variable_from_die(survivor ? survivor : die, scope->file_address));
  }
}

const Variable *const *scope_variables(Scope *scope, VariableSet set) {
  static const Variable *const none[] = {NULL};
  if (!scope || scope->variables[set]) return scope ? scope->variables[set] : none;
  GPtrArray *variables = g_ptr_array_new();
  for (VariableSet part = 0; set == VARIABLES_ALL && part < VARIABLES_ALL; part++)
    FOR_EACH_VARIABLE (variable, scope, part) g_ptr_array_add(variables, (void *)variable);
  if (set != VARIABLES_ALL) list_variables(scope, set, variables);
  g_ptr_array_add(variables, NULL);
  scope->variables[set] = module_debug_keep(scope->call.debug, g_ptr_array_free(variables, FALSE));
  return scope->variables[set];
}

size_t variable_address_length(const Variable *variable) {
  const Expression *expression = &variable->expression;
  if (variable->absence || !expression->count || expression->attribute.form != DW_FORM_exprloc)
    return 0;
  unsigned first = expression->ops[0].atom;
  unsigned second = expression->count > 1 ? expression->ops[1].atom : DW_OP_nop;
  if (second == DW_OP_form_tls_address || second == DW_OP_GNU_push_tls_address) return 2;
  return first == DW_OP_addr || first == DW_OP_addrx || first == DW_OP_GNU_addr_index;
}

bool variable_is_static(const Variable *variable) {
  return (!variable->absence && variable->constant.kind) || variable_address_length(variable);
}

/* What a name means where it is asked. */
#include "coreinspect/base/each.h"
#include "coreinspect/base/text.h"
#include "coreinspect/debuginfo/demangle.h"
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/value/container.h"
#include "coreinspect/value/dynamic.h"
#include "coreinspect/value/naming.h"
#include "tree.h"

enum { MAX_INDIRECTIONS = 4, MAX_BASE_DEPTH = 16, LONGEST_SUGGESTED = 60, MOST_CALLERS = 10000 };

static Scope *scope_of(const Evaluation *evaluation) {
  const Position *position = &evaluation->position;
  return position->source && !evaluation->self ? position->source->scope : NULL;
}

/* What someone types is sought further than a profile's names are, whatever that costs. */
static bool is_typed(const Evaluation *evaluation) {
  return evaluation->suggests_names && !evaluation->is_checking;
}

static NameContext context_of(const Evaluation *evaluation) {
  return (NameContext){.scope = scope_of(evaluation), .module = evaluation->module};
}

static void offer_members(Suggestions *suggestions, Type *type, unsigned depth) {
  size_t count = 0;
  const Member *members = depth < MAX_BASE_DEPTH ? type_members(type, &count) : NULL;
  for (size_t i = 0; i < count; i++) {
    if (members[i].name)
      suggestions_offer(suggestions, members[i].name);
    else
      offer_members(suggestions, members[i].type, depth + 1);
  }
}

static bool is_called(Type *class, const void *name) {
  for (const char *rest = type_class_name(class); rest; rest = strstr(rest, "::")) {
    rest += strspn(rest, ":");
    if (names_are_equal(rest, name)) return true;
  }
  return false;
}

/* The name may say which base has it, as Base::id does. */
static bool find_own_member(Inspector *inspector, Value object, const char *name, Value *member) {
  g_autofree char *base = name_scope(name);
  bool is_ambiguous = false;
  if ((base && !(object.type && value_find_base(inspector, object, is_called, base, &object))) ||
      !value_find_member(inspector, object, name_last_component(name), member, &is_ambiguous))
    return false;
  if (is_ambiguous)
    *member = value_invalid(
        inspector, "several bases have a member %s; cast to one of them, or write Base::%s", name,
        name_last_component(name));
  return true;
}

/* As in C++, the static type comes first; only what it lacks is sought in the dynamic one. */
static bool find_member(Inspector *inspector, Value object, const char *name, Value *member) {
  return find_own_member(inspector, object, name, member) ||
         find_own_member(inspector, value_most_derived(inspector, object), name, member);
}

static bool find_global(const Evaluation *evaluation, const char *name, const NameContext *context,
                        Value *value) {
  Global global;
  const char *parameters = is_typed(evaluation) ? name_parameters(name) : "";
  g_autofree char *plain = g_strndup(name, strlen(name) - strlen(parameters));
  if (!inspector_find_global(evaluation->inspector, plain, context, &global)) return false;
  g_autofree char *overloads =
      is_typed(evaluation) ? debug_info_choose_overload(inspector_debug_info(evaluation->inspector),
                                                        parameters, &global)
                           : NULL;
  if (overloads) {
    *value = value_invalid(evaluation->inspector, "say which %s you mean: '%s'", plain, overloads);
    return true;
  }
  *value =
      global.is_ambiguous
          ? value_invalid(evaluation->inspector,
                          "several files have a %s of their own; write 'file.c'::%s", name, name)
          : value_of_global(evaluation->inspector, evaluation->position, &global);
  return true;
}

typedef struct {
  const Evaluation *evaluation;
  const char *name;
  Value *value;
} StaticSearch;

static bool has_static(Type *class, const void *data) {
  const StaticSearch *search = data;
  NameContext context = context_of(search->evaluation);
  context.is_quick = true;
  g_autofree char *qualified = g_strconcat(type_class_name(class), "::", search->name, NULL);
  return *type_class_name(class) &&
         find_global(search->evaluation, qualified, &context, search->value);
}

/* A static member or an enumerator of the class or of a base. */
static bool find_class_static(const Evaluation *evaluation, Type *class, const char *name,
                              Value *value) {
  Value base;
  return value_find_base(evaluation->inspector, value_absent(class, ABSENT_EMPTY), has_static,
                         &(StaticSearch){evaluation, name, value}, &base);
}

Value lookup_member(const Evaluation *evaluation, Value object, const char *name) {
  Inspector *inspector = evaluation->inspector;
  if (value_is_object(object)) return object.model->attribute(object, name);
  object = value_referent(inspector, object);
  for (unsigned i = 0; i < MAX_INDIRECTIONS; i++) {
    if (!object.type) break;
    Value member;
    if (find_member(inspector, object, name, &member)) return member;
    Value inner = value_referent(inspector, value_dereference(inspector, object));
    if (inner.absence == ABSENT_INVALID || (inner.absence && !inner.type)) {
      if (inner.absence == ABSENT_EMPTY) return inner;
      break;
    }
    object = inner;
  }
  if (!object.type)
    return value_unusable(inspector, object,
                          object.form == VALUE_IN_MEMORY ? ABSENT_NO_DEBUG_INFO : ABSENT_INVALID,
                          "a struct");
  Value undefined;
  if (value_find_base(inspector, value_most_derived(inspector, object), type_is_undefined, NULL,
                      &undefined))
    return value_absent(NULL, ABSENT_NO_DEBUG_INFO);

  /* Whatever an unreadable object really is, it may have the member. */
  Absence absence = type_is_dynamic(object.type) && !evaluation->is_checking
                        ? value_probe(inspector, object)
                        : PRESENT;
  if (absence) return value_absent(NULL, absence);
  Value member;
  if (evaluation->suggests_names && find_class_static(evaluation, object.type, name, &member))
    return member;
  /* clang's closure is `this`, and has the `this` that it captured as a member. */
  if (value_find_member(inspector, object, "this", &member, NULL))
    return lookup_member(evaluation, member, name);
  Suggestions suggestions = {.wanted = name};
  if (evaluation->suggests_names)
    offer_members(&suggestions, value_most_derived(inspector, object).type, 0);
  g_autofree char *hint = suggestions_finish(&suggestions);
  return value_invalid(inspector, "%s has no member %s%s", value_class_name(inspector, object),
                       name, hint);
}

static bool find_in_frame(const Evaluation *evaluation, const char *name, Value *value) {
  Inspector *inspector = evaluation->inspector;
  if (evaluation->self && value_is_object(*evaluation->self)) {
    *value = strcmp(name, "this") == 0 ? *evaluation->self
                                       : lookup_member(evaluation, *evaluation->self, name);
    return value->absence != ABSENT_INVALID;
  }
  if (evaluation->self) {
    if (strcmp(name, "this") != 0) return find_member(inspector, *evaluation->self, name, value);
    *value = (Value){type_pointer_to(evaluation->self->type), .form = VALUE_POINTS_TO,
                     .items = evaluation->self};
    if (evaluation->self->form == VALUE_IN_MEMORY)
      *value = apply_unary(inspector, '&', *evaluation->self);
    return true;
  }
  if (value_of_local(inspector, evaluation->position, name, value)) return true;
  const Variable *constant = NULL;
  const char *imported = NULL;
  if (scope_of(evaluation) &&
      scope_find_declared(scope_of(evaluation), name, &constant, &imported)) {
    if (constant) *value = value_of_variable(inspector, evaluation->position, constant);
    NameContext context = context_of(evaluation);
    if (constant || find_global(evaluation, imported, &context, value)) return true;
  }
  /* In clang's lambdas, `this` is the closure, with the captured `this` as a member. */
  Value object;
  if (!value_of_local(inspector, evaluation->position, "this", &object)) return false;
  for (int i = 0; i < 2; i++) {
    object = value_dereference(inspector, object);
    if (find_own_member(inspector, object, name, value)) return true;
    if (!value_find_member(inspector, object, "this", &object, NULL)) break;
  }
  return false;
}

static char *enclosing_scope(const Evaluation *evaluation) {
  const Position *position = &evaluation->position;
  return scope_of(evaluation) && position->source->function ? name_scope(position->source->function)
                                                            : NULL;
}

static void leave_scope(char **scope) {
  g_autofree char *inner = *scope;
  *scope = name_scope(inner);
}

/* The functions and variables of a package start with its path and a dot. */
static bool find_in_package(const Evaluation *evaluation, const char *name, Value *value) {
  const SourceFrame *source = evaluation->position.source;
  if (!source || !source->language) return false;
  const char *last = path_basename(source->function);
  g_autofree char *qualified = g_strdup_printf(
      "%.*s.%s", (int)(last + strcspn(last, ".") - source->function), source->function, name);
  NameContext context = context_of(evaluation);
  return find_global(evaluation, qualified, &context, value);
}

/* The names that C++ would try before the plain one, or beside it. The caller frees the array. */
static GPtrArray *qualified_names(const Evaluation *evaluation, const char *name) {
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  if (!scope_of(evaluation) || g_str_has_prefix(name, "::")) return names;
  for (g_autofree char *scope = enclosing_scope(evaluation); scope; leave_scope(&scope))
    g_ptr_array_add(names, g_strconcat(scope, "::", name, NULL));
  g_autoptr(GPtrArray) used = scope_used_namespaces(scope_of(evaluation));
  FOR_EACH_POINTER (const char, scope, used)
    g_ptr_array_add(names, g_strconcat(scope, "::", name, NULL));
  return names;
}

/* function::local, in the nearest call of that function from the selected frame outwards. */
static bool find_in_caller(const Evaluation *evaluation, const char *name, Value *value) {
  const Position own = evaluation->position;
  g_autofree char *function = own.frame ? name_scope(name) : NULL;
  uint32_t first = function ? position_number(own) : 0;
  for (uint32_t i = first; function && i < stack_depth(own.stack) && i - first < MOST_CALLERS;
       i++) {
    Position caller = position_at(own.stack, i);
    if (caller.source->function && names_are_equal(caller.source->function, function))
      return value_of_local(evaluation->inspector, caller, name_last_component(name), value);
  }
  return false;
}

static bool find_value(const Evaluation *evaluation, const char *name, const char *file,
                       bool is_quick, Value *value) {
  NameContext context = context_of(evaluation);
  context.file = file;
  bool is_absolute = g_str_has_prefix(name, "::");
  if (is_absolute) {
    name += 2;
  } else if (!file) {
    if (find_in_frame(evaluation, name, value)) return true;
    if (is_typed(evaluation) && find_in_caller(evaluation, name, value)) return true;
    context.is_quick = true;
    if (find_in_package(evaluation, name, value)) return true;
    for (g_autofree char *scope = enclosing_scope(evaluation); scope; leave_scope(&scope)) {
      g_autofree char *qualified = g_strconcat(scope, "::", name, NULL);
      if (find_global(evaluation, qualified, &context, value)) return true;
      Type *class = inspector_find_type(evaluation->inspector, scope, &context);
      if (class && find_class_static(evaluation, class, name, value)) return true;
    }
  }
  /* What the program has, in any namespace that it uses, comes before the C library's. */
  context.is_quick = true;
  bool is_found = find_global(evaluation, name, &context, value);
  const Module *home =
      is_found ? process_module_at(inspector_process(evaluation->inspector), value->address) : NULL;
  if (is_found && !module_is_runtime(home)) return true;
  g_autoptr(GPtrArray) used = context.scope && !file ? scope_used_namespaces(context.scope) : NULL;
  for (guint i = 0; used && i < used->len; i++) {
    g_autofree char *qualified = g_strconcat(used->pdata[i], "::", name, NULL);
    if (find_global(evaluation, qualified, &context, value)) return true;
  }
  g_autofree char *scope = name_scope(name);
  Type *class =
      scope && context.scope ? inspector_find_type(evaluation->inspector, scope, &context) : NULL;
  if (class && find_class_static(evaluation, class, name_last_component(name), value)) return true;
  context.is_quick = is_quick;
  /* Under LTO, the unit that declares a function need not have the rest of its namespace. */
  g_autoptr(GPtrArray) candidates = is_typed(evaluation) && !is_quick && !file && !is_absolute
                                        ? qualified_names(evaluation, name)
                                        : NULL;
  for (guint i = 0; candidates && i < candidates->len; i++)
    if (find_global(evaluation, candidates->pdata[i], &context, value)) return true;
  return find_global(evaluation, name, &context, value);
}

static bool offer_symbol(const Symbol *symbol, void *suggestions) {
  if (symbol->kind == SYMBOL_CODE) return false;
  g_autofree char *name = demangle_symbol(symbol->name);
  if (strlen(name) < LONGEST_SUGGESTED && !strchr(name, ' ')) suggestions_offer(suggestions, name);
  return false;
}

static char *suggest_names(const Evaluation *evaluation, const char *name) {
  Suggestions suggestions = {.wanted = name};
  FOR_EACH_VARIABLE (variable, scope_of(evaluation), VARIABLES_ALL)
    suggestions_offer(&suggestions, variable_name(variable));
  Value self;
  if (find_in_frame(evaluation, "this", &self))
    offer_members(&suggestions, type_target(self.type), 0);
  FOR_EACH_POINTER (Module, module, inspector_process(evaluation->inspector)->modules)
    if (!module_is_runtime(module)) module_search_symbols(module, "", offer_symbol, &suggestions);
  return suggestions_finish(&suggestions);
}

bool evaluation_find_in_runtime(const Evaluation *evaluation, const char *name, Value *value) {
  const RuntimeFrame *frame = &evaluation->runtime_frame;
  return frame->model && frame->model->variable(frame->model->state, evaluation->position.stack,
                                                frame->record, name, value);
}

Value lookup_name(const Expr *name, const Evaluation *evaluation) {
  Value value;
  /* In a runtime's frame, C may well mean something else by a plain name. */
  if (evaluation->runtime_frame.model && !name->file && !strstr(name->text, "::"))
    return evaluation_find_in_runtime(evaluation, name->text, &value)
               ? value
               : value_invalid(evaluation->inspector, "there is no %s here", name->text);
  /* To a profile, a plain name in a frame is that frame's variable, never a global. */
  if (evaluation->layouts && !evaluation->suggests_names && evaluation->position.frame &&
      !scope_of(evaluation) && !evaluation->self && !strstr(name->text, "::"))
    return value_absent(NULL, ABSENT_NO_DEBUG_INFO);
  if (find_value(evaluation, name->text, name->file, false, &value)) return value;
  g_autofree char *hint =
      evaluation->suggests_names ? suggest_names(evaluation, name->text) : g_strdup("");
  const Position *position = &evaluation->position;
  const Module *module = position->frame ? position->frame->site->module : NULL;
  if (!*hint && module && !position->source->scope && evaluation->suggests_names)
    return value_invalid(evaluation->inspector,
                         "there is no global %s, and %s has no debug info here for locals",
                         name->text, module->name);
  return value_invalid(evaluation->inspector, "there is no %s %s%s%s", name->text,
                       name->file ? "in " : "here", name->file ? name->file : "", hint);
}

Type *lookup_type(const char *name, const Evaluation *evaluation) {
  DebugInfo *info = inspector_debug_info(evaluation->inspector);
  NameContext context = context_of(evaluation);
  Type *type = type_builtin(info, name);
  if (!type && evaluation->layouts) type = evaluation->layouts->find_type(evaluation, name);
  context.is_quick = true;
  for (g_autofree char *scope = enclosing_scope(evaluation); scope && !type; leave_scope(&scope)) {
    g_autofree char *qualified = g_strconcat(scope, "::", name, NULL);
    type = inspector_find_type(evaluation->inspector, qualified, &context);
  }
  /* What the asking unit lacks, another may have in one of the namespaces around. */
  if (!type && is_typed(evaluation))
    type = inspector_find_type(evaluation->inspector, name, &context);
  context.is_quick = false;
  g_autoptr(GPtrArray) candidates =
      !type && is_typed(evaluation) ? qualified_names(evaluation, name) : NULL;
  /* To prove that a namespace lacks the name may take seconds, so a class with code goes first. */
  for (guint i = 0; candidates && i <= candidates->len && !type; i++)
    type = debug_info_find_constructed(info, i < candidates->len ? candidates->pdata[i] : name);
  for (guint i = 0; candidates && i < candidates->len && !type; i++)
    type = inspector_find_type(evaluation->inspector, candidates->pdata[i], &context);
  return type ? type : inspector_find_type(evaluation->inspector, name, &context);
}

/* The C library's own variables have short names, such as S and T, which a program may give a type.
 */
static bool is_private_to_runtime(const Evaluation *evaluation, Value value) {
  Symbol symbol;
  return address_find_symbol(evaluation->inspector, value.address, &symbol) &&
         module_is_runtime(symbol.module) && !symbol.is_exported;
}

bool name_is_type(const char *name, const Evaluation *evaluation) {
  Value value;
  if (builtin_type(evaluation->inspector, name)) return true;
  if (evaluation_find_in_runtime(evaluation, name, &value)) return false;
  bool is_variable = find_value(evaluation, name, NULL, true, &value) &&
                     value.absence != ABSENT_INVALID && !has_kind(value, TYPE_FUNCTION) &&
                     !is_private_to_runtime(evaluation, value);
  return !is_variable && lookup_type(name, evaluation);
}

/* What the source calls a buffer. The name is followed outwards for as long as a function only
 * hands the handle to its caller, by its result or through an argument. */
#include "coreinspect/debuginfo/spelling.h"
#include "private.h"
#include "statement.h"

/* How the handle leaves a function. */
typedef struct {
  enum { STAYS, BY_RESULT, BY_ARGUMENT, BY_LAST_ARGUMENT } way;
  guint index, count; /* which of how many parameters */
  const char *parameter;
} Exit;

typedef struct {
  const SourceFrame *source;
  FrameContext context;
  bool is_fortran;
} Function;

static bool is_called(const Function *function, const char *name, const char *wanted) {
  return name && (function->is_fortran ? g_ascii_strcasecmp : strcmp)(name, wanted) == 0;
}

/* Those that a call spells out: not `this`, nor the lengths of Fortran's strings. */
static GPtrArray *variables_of(const Function *function, VariableSet set) {
  GPtrArray *spelled = g_ptr_array_new();
  FOR_EACH_VARIABLE (variable, function->source->scope, set) {
    const char *name = variable_name(variable);
    if (function->is_fortran ? *name != '_' : strcmp(name, "this") != 0)
      g_ptr_array_add(spelled, (void *)variable);
  }
  return spelled;
}

static Type *find_variable(const Function *function, VariableSet set, const char *name,
                           Exit *exit) {
  g_autoptr(GPtrArray) variables = variables_of(function, set);
  for (guint i = 0; i < variables->len; i++) {
    const Variable *variable = variables->pdata[i];
    if (!is_called(function, variable_name(variable), name)) continue;
    if (exit) *exit = (Exit){BY_ARGUMENT, i, variables->len, variable_name(variable)};
    return variable_type(variable, &function->context);
  }
  return NULL;
}

static bool can_hold_handle(Type *type) {
  return type_kind(type) == TYPE_VOID || type_size(type) >= type_size(type_pointer_to(type));
}

/* C wrappers for Fortran give the handle back in their last argument, unless that cannot be. */
static Exit by_convention(const Function *wrapper) {
  g_autoptr(GPtrArray) parameters = variables_of(wrapper, VARIABLES_ARGUMENTS);
  if (!parameters->len) return (Exit){.way = BY_LAST_ARGUMENT};
  Type *last = variable_type(parameters->pdata[parameters->len - 1], &wrapper->context);
  bool fits = (type_kind(last) == TYPE_POINTER || type_kind(last) == TYPE_REFERENCE) &&
              can_hold_handle(type_target(last)) && !g_str_has_prefix(type_name(last), "const ");
  return (Exit){.way = fits ? BY_LAST_ARGUMENT : STAYS};
}

static char *plain_name(const char *function) {
  g_autofree char *bare = name_without_arguments(function ? function : "?");
  /* Without debug info, gfortran's symbol for a module procedure is all there is. */
  const char *in_module = strstr(bare, "_MOD_");
  return g_strdup(in_module ? in_module + strlen("_MOD_") : name_last_component(bare));
}

static Exit exit_of(const Function *function, const char *name, bool caller_is_fortran) {
  Exit exit = {.way = STAYS};
  bool has_star = *name == '*';
  Type *type = find_variable(function, VARIABLES_ARGUMENTS, name + has_star, &exit);
  if (type && (function->is_fortran || has_star || type_kind(type) == TYPE_REFERENCE)) return exit;
  g_autofree char *own = plain_name(function->source->function);
  if (function->is_fortran && is_called(function, own, name)) return (Exit){.way = BY_RESULT};
  bool is_temporary =
      !function->is_fortran && find_variable(function, VARIABLES_LOCALS, name, NULL);
  return is_temporary && caller_is_fortran ? by_convention(function) : (Exit){.way = STAYS};
}

/* Where the value of Fortran's "keyword = value" starts, or NULL. */
static const char *after_keyword(const char *argument, size_t *keyword_length) {
  *keyword_length = strspn(argument, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
  const char *rest = argument + *keyword_length + (argument[*keyword_length] == ' ');
  return rest[0] == '=' && rest[1] != '=' ? rest + 1 + (rest[1] == ' ') : NULL;
}

static const char *fortran_argument(const Statement *statement, Exit exit) {
  const GPtrArray *arguments = statement->arguments;
  guint wanted = exit.way == BY_LAST_ARGUMENT
                     ? arguments->len - 1
                     : exit.index - (statement->is_type_bound && exit.count > arguments->len);
  for (guint i = 0; i < arguments->len; i++) {
    const char *argument = arguments->pdata[i];
    size_t length = 0;
    const char *value = after_keyword(argument, &length);
    if (value && exit.parameter) {
      if (length == strlen(exit.parameter) &&
          !g_ascii_strncasecmp(argument, exit.parameter, length))
        return value;
    } else if (i == wanted) {
      return value ? value : argument;
    }
  }
  return NULL;
}

/* What the statement calls the handle that left its callee by `exit`, or NULL. */
static char *name_in(const Function *function, const Statement *statement, Exit exit,
                     bool is_reference) {
  if (exit.way == BY_RESULT || (exit.way == BY_LAST_ARGUMENT && !statement->is_subroutine_call)) {
    /* Behind a macro or a tail call, the result may be a status. */
    Type *type = statement->target
                     ? find_variable(function, VARIABLES_LOCALS, statement->target, NULL)
                     : NULL;
    return !type || can_hold_handle(type) ? g_strdup(statement->target) : NULL;
  }
  if (function->is_fortran) {
    const char *argument = fortran_argument(statement, exit);
    Type *type = argument ? find_variable(function, VARIABLES_LOCALS, argument, NULL) : NULL;
    bool is_variable = argument && g_ascii_isalpha(*argument) && (!type || can_hold_handle(type));
    return is_variable ? g_strdup(argument) : NULL;
  }
  if (!statement->names_callee || exit.index >= statement->arguments->len ||
      statement->arguments->len > exit.count)
    return NULL;
  const char *argument = statement->arguments->pdata[exit.index];
  if (is_reference || *argument == '&') return g_strdup(argument + (*argument == '&'));
  return g_strdup_printf(strpbrk(argument, " +") ? "*(%s)" : "*%s", argument);
}

static Statement *read_statement(const SourceFrame *source, const char *callee,
                                 SourceTree *sources) {
  Bytes file;
  if (!source->file || !source_tree_check(sources, source, NULL, &file)) return NULL;
  g_autofree char *name = callee ? plain_name(callee) : NULL;
  return statement_find(file, language_of(source->file), source->line, source->column, name);
}

void creation_site_read_source(CreationSite *site, const Process *process, SourceTree *sources) {
  Exit exit = {.way = BY_RESULT};
  const char *callee = site->callee;
  for (guint i = 0; i < site->frames->len && exit.way != STAYS; i++) {
    const SourceFrame *source = creation_frame(site, i)->source;
    const CreationFrame *caller = creation_frame(site, i + 1);
    bool caller_is_fortran = caller && language_of(caller->source->file) != LANGUAGE_C;
    Function function = {source, {.process = process}, language_of(source->file) != LANGUAGE_C};
    g_autoptr(Statement) statement = read_statement(source, callee, sources);
    g_ptr_array_add(site->statements, statement ? g_strdup(statement->text) : NULL);
    bool is_reference = site->variable && *site->variable != '*';
    char *name = statement ? name_in(&function, statement, exit, is_reference) : NULL;
    if (name) {
      g_free(site->variable);
      site->variable = name;
      site->is_variable_inferred |= exit.way == BY_LAST_ARGUMENT;
      /* Fortran passes everything by reference, so beyond the wrapper no call says "output". */
      exit = statement->is_subroutine_call ? (Exit){.way = STAYS}
                                           : exit_of(&function, name, caller_is_fortran);
    } else if (!statement || !statement->is_returned || exit.way != BY_RESULT) {
      bool is_wrapper = i == 0 && !statement && !function.is_fortran && caller_is_fortran;
      exit = is_wrapper ? by_convention(&function) : (Exit){.way = STAYS};
    }
    callee = source->function ? source->function : "?";
  }
}

/* The variables of type cl_mem: alone, in structures and containers, and behind pointers. */
#include "coreinspect/debuginfo/globals.h"
#include "coreinspect/value/container.h"
#include "private.h"

enum {
  MAX_DEPTH = 64,
  MAX_PARTS = 1 << 18,
  MAX_FRAMES = 256,
  MAX_DWARF_ENTRIES = 1 << 21,
  MAX_TYPES = 4096,
  MAX_TEMPLATE_ARGUMENTS = 2,
};

typedef struct {
  Inspector *inspector;
  GArray *roots, *found;  /* HandleVariable; a root is any variable that may lead to a handle */
  GHashTable *type_leads; /* the answers of may_lead_to_handle */
  GHashTable *listed;     /* the addresses of the handles found */
  GHashTable *followed;   /* the addresses that pointers have led to */
  const Stack *stack;     /* for thread-locals */
  const HandleVariable *root;
  GString *path;
  bool follows_pointers, skipped_frames;
  unsigned parts_left;
  Absence absence;
} Search;

static bool is_handle(Type *type) {
  return type_kind(type) == TYPE_POINTER &&
         strcmp(type_class_name(type_target(type)), "_cl_mem") == 0;
}

static void add_type(GPtrArray *queue, GHashTable *seen, Type *type) {
  if (type && g_hash_table_add(seen, type_strip(type))) g_ptr_array_add(queue, type_strip(type));
}

/* Spares reading the arrays and trees that are nearly all of a program's data. */
static bool may_lead_to_handle(void *data, Type *start) {
  Search *search = data;
  void *known = NULL;
  if (!start) return false;
  if (g_hash_table_lookup_extended(search->type_leads, type_strip(start), NULL, &known))
    return known;
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) queue = g_ptr_array_new();
  add_type(queue, seen, start);
  bool leads = false;
  for (guint i = 0; i < queue->len && !leads; i++) {
    Type *type = queue->pdata[i];
    TypeKind kind = type_kind(type);
    leads = i == MAX_TYPES || is_handle(type);
    if (g_hash_table_lookup_extended(search->type_leads, type, NULL, &known)) {
      leads |= known != NULL;
    } else if (kind == TYPE_POINTER || kind == TYPE_REFERENCE || kind == TYPE_ARRAY) {
      add_type(queue, seen, type_target(type));
    } else if (kind == TYPE_STRUCT && !type_is_declaration(type)) {
      size_t count = 0;
      const Member *members = type_members(type, &count);
      while (count--) add_type(queue, seen, members[count].type);
      /* No member of a map or a list has the type of its elements. */
      for (unsigned j = 0; j < MAX_TEMPLATE_ARGUMENTS; j++)
        add_type(queue, seen, type_template_type(type, j));
    }
  }
  for (guint i = 0; i < (leads ? 1 : queue->len); i++)
    g_hash_table_insert(search->type_leads, queue->pdata[i], GINT_TO_POINTER(leads));
  return leads;
}

static void add_handle(Search *search, Value value, bool is_element) {
  HandleVariable variable = *search->root;
  variable.value = value;
  if (value_integer(search->inspector, value, &variable.handle)) variable.handle = 0;
  bool is_placed = !value.absence && value.form == VALUE_IN_MEMORY;
  if ((is_element && !variable.handle) ||
      (is_placed ? !g_hash_table_add(search->listed, (void *)(uintptr_t)value.address)
                 : search->follows_pointers))
    return;
  variable.name = g_strdup(search->path->str);
  g_array_append_val(search->found, variable);
}

static void walk(Search *search, Value value, const char *separator, unsigned depth);

static void walk_pointer(Search *search, Value pointer, unsigned depth) {
  Value target = value_dereference(search->inspector, pointer);
  if (target.absence || !target.type) return;
  bool is_elsewhere = target.form == VALUE_IN_MEMORY;
  if (is_elsewhere && (!search->follows_pointers ||
                       !process_is_mapped(inspector_process(search->inspector), target.address) ||
                       !g_hash_table_add(search->followed, (void *)(uintptr_t)target.address)))
    return;
  /* Whether more follow the first, the type does not say. */
  bool has_members = type_kind(target.type) == TYPE_STRUCT;
  if (!has_members) g_string_append(search->path, "[0]");
  walk(search, target, has_members ? "->" : ".", depth + 1);
}

static void walk_elements(Search *search, Container *container, unsigned depth) {
  size_t length = search->path->len;
  bool is_map = container->kind == CONTAINER_MAP;
  Value entry[2];
  while (search->parts_left && container_next(container, &entry[0], &entry[1])) {
    g_string_append_printf(g_string_truncate(search->path, length),
                           is_map ? " (entry %" G_GUINT64_FORMAT ")" : "[%" G_GUINT64_FORMAT "]",
                           container->index - 1);
    for (int i = 0; i <= is_map; i++) walk(search, entry[i], ".", depth + 1);
  }
}

static void walk_members(Search *search, Value object, const char *separator, unsigned depth) {
  size_t length = search->path->len;
  size_t count = 0;
  const Member *members = type_members(object.type, &count);
  for (size_t i = 0; i < count; i++) {
    /* The one member of a cl::Buffer is no name that its user knows. */
    const char *name = members[i].name;
    if (g_str_has_prefix(type_class_name(object.type), "cl::detail::Wrapper")) name = NULL;
    g_string_truncate(search->path, length);
    if (name) g_string_append_printf(search->path, "%s%s", separator, name);
    walk(search, value_of_member(search->inspector, object, &members[i]), name ? "." : separator,
         depth + (name != NULL));
  }
}

static void walk(Search *search, Value value, const char *separator, unsigned depth) {
  if (!search->parts_left) return;
  if (!--search->parts_left) search->absence = ABSENT_OVER_BUDGET;
  if (!may_lead_to_handle(search, value.type)) return;
  if (depth > MAX_DEPTH) {
    search->absence = ABSENT_OVER_BUDGET;
    return;
  }
  if (type_kind(value.type) == TYPE_REFERENCE && !search->follows_pointers) return;
  value = value_referent(search->inspector, value);
  if (value.type && is_handle(value.type)) {
    add_handle(search, value, g_str_has_suffix(search->path->str, "]"));
    return;
  }
  if (value.absence || !value.type) return;
  g_auto(Container) container;
  container_open(&container, search->inspector, value);
  if (type_kind(value.type) == TYPE_POINTER || container.kind == CONTAINER_POINTER)
    walk_pointer(search, value, depth);
  else if (container.kind == CONTAINER_WRAPPER)
    walk(search, container.inner, separator, depth + 1);
  else if (container.kind != CONTAINER_NONE)
    walk_elements(search, &container, depth);
  else if (type_kind(value.type) == TYPE_STRUCT)
    walk_members(search, value, separator, depth);
}

static void add_global(void *data, const char *name, const Variable *variable) {
  Search *search = data;
  Value value = value_of_variable(search->inspector, (Position){.stack = search->stack}, variable);
  g_array_append_val(search->roots, ((HandleVariable){.name = (char *)name, .value = value}));
}

static void add_locals(Search *search, Position position) {
  FOR_EACH_VARIABLE (variable, position.source->scope, VARIABLES_ALL) {
    Value value = value_of_variable(search->inspector, position, variable);
    if (value.absence == ABSENT_NOT_INITIALIZED || !may_lead_to_handle(search, value.type))
      continue;
    const char *function = position.source->function;
    HandleVariable root = {(char *)variable_name(variable), function ? function : "?",
                           position.stack->thread->tid, position_number(position), .value = value};
    g_array_append_val(search->roots, root);
  }
}

static void add_stack(Search *search, const Stack *stack, const Role *roles, bool *is_searched) {
  uint32_t depth = stack_depth(stack);
  for (uint32_t number = 0; number < depth; number++) {
    /* Of a deep recursion, both ends are searched. */
    if (number == MAX_FRAMES && depth > 2 * MAX_FRAMES) {
      number = depth - MAX_FRAMES;
      search->skipped_frames = true;
    }
    Position position = position_at(stack, number);
    Module *module = position.frame->site->module;
    if (!position.source->scope || module_is_runtime(module) ||
        roles[module->index] == ROLE_IMPLEMENTS)
      continue;
    is_searched[module->index] = true;
    add_locals(search, position);
  }
}

static void add_roots(Search *search, const GPtrArray *stacks) {
  const Process *process = inspector_process(search->inspector);
  g_autofree Role *roles = opencl_module_roles(process);
  g_autofree bool *is_searched = g_new0(bool, process->modules->len);
  for (guint i = 0; i < stacks->len; i++) add_stack(search, stacks->pdata[i], roles, is_searched);
  uint64_t entries_left = MAX_DWARF_ENTRIES;
  search->absence = ABSENT_NO_DEBUG_INFO;
  for (guint i = 0; i < process->modules->len; i++) {
    Module *module = process->modules->pdata[i];
    if (!is_searched[i] && module != process->executable && roles[i] != ROLE_CREATES_OBJECTS)
      continue;
    Absence absence = debug_info_list_globals(
        inspector_debug_info(search->inspector), module,
        (GlobalsVisitor){search, may_lead_to_handle, add_global}, &entries_left);
    if (absence != ABSENT_NO_DEBUG_INFO) search->absence = absence;
    if (absence == ABSENT_OVER_BUDGET) break;
  }
}

static void handle_variable_clear(void *variable) { g_free(((HandleVariable *)variable)->name); }

GArray *opencl_find_variables(Inspector *inspector, const GPtrArray *stacks, Absence *absence) {
  g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(HandleVariable));
  g_autoptr(GHashTable) type_leads = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
  g_autoptr(GString) path = g_string_new(NULL);
  GArray *found = g_array_new(FALSE, FALSE, sizeof(HandleVariable));
  g_array_set_clear_func(found, handle_variable_clear);
  Search search = {.inspector = inspector,
                   .roots = roots,
                   .found = found,
                   .type_leads = type_leads,
                   .listed = listed,
                   .followed = followed,
                   .stack = stacks->pdata[0],
                   .path = path,
                   .parts_left = MAX_PARTS};
  add_roots(&search, stacks);
  /* Pointers come second, so that a variable goes by its own name if it has one. */
  for (int pass = 0; pass < 2; pass++) {
    search.follows_pointers = pass;
    for (guint i = 0; i < roots->len; i++) {
      search.root = &g_array_index(roots, HandleVariable, i);
      g_string_assign(path, search.root->name);
      walk(&search, search.root->value, ".", 0);
    }
  }
  *absence = search.skipped_frames ? ABSENT_OVER_BUDGET : search.absence;
  return found;
}

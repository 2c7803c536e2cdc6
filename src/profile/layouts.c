#include "layouts.h"

enum { MAX_TYPE_NESTING = 16 };

typedef struct {
  Frameworks *frameworks;
  Framework *framework;
  Module *module;
  const char *version;
  unsigned depth;
} Builder;

static const Block *find_block(const Profile *profile, const char *name, const char *version) {
  const Block *common = NULL;
  FOR_EACH_POINTER (const Block, block, profile->blocks) {
    const Entry *versions = block_entry(block, "version");
    if (block->kind != BLOCK_LAYOUT || strcmp(block->names[0], name) != 0) continue;
    if (!versions) common = block;
    if (versions && (!version || g_strv_contains((const char *const *)versions->words, version)))
      return block;
  }
  return common;
}

/* The argument of "wrapper<...>", or NULL. The caller frees it. */
static char *argument_of(const char *spelling, const char *wrapper) {
  size_t length = strlen(wrapper);
  if (!g_str_has_prefix(spelling, wrapper) || spelling[length] != '<' ||
      !g_str_has_suffix(spelling, ">"))
    return NULL;
  return g_strstrip(g_strndup(spelling + length + 1, strlen(spelling) - length - 2));
}

typedef enum { WRAP_VECTOR, WRAP_DEQUE, WRAP_SHARED_PTR, WRAP_POINTER, WRAP_ARRAY } Wrapper;

/* The 5 of "long[5]", or 0. */
static uint64_t array_length(const char *spelling) {
  enum { LONGEST = 1 << 16 };
  const char *open = strrchr(spelling, '[');
  char *end = NULL;
  uint64_t length = open ? g_ascii_strtoull(open + 1, &end, 10) : 0;
  return length && length <= LONGEST && strcmp(end, "]") == 0 ? length : 0;
}

/* What the outermost wrapper of a type holds, or NULL if it has none. The caller frees it. */
static char *unwrap(const char *spelling, Wrapper *wrapper) {
  static const char *const templates[] = {"vector", "deque", "shared_ptr"};
  for (*wrapper = 0; *wrapper < WRAP_POINTER; ++*wrapper) {
    char *argument = argument_of(spelling, templates[*wrapper]);
    if (argument) return argument;
  }
  if (array_length(spelling)) {
    *wrapper = WRAP_ARRAY;
    return g_strchomp(g_strndup(spelling, strrchr(spelling, '[') - spelling));
  }
  return g_str_has_suffix(spelling, "*") ? g_strchomp(g_strndup(spelling, strlen(spelling) - 1))
                                         : NULL;
}

static char *without_offset(const char *text) {
  return g_strstrip(g_strndup(text, strcspn(text, "@")));
}

bool layout_check_member(const Profile *profile, const char *text, char **mistake) {
  const char *offset = strchr(text, '@');
  g_autofree char *number = offset ? g_strstrip(g_strdup(offset + 1)) : NULL;
  g_autofree char *name = without_offset(text);
  Wrapper wrapper;
  for (char *inner; (inner = unwrap(name, &wrapper)); name = inner) g_free(name);
  if (number && !g_ascii_string_to_unsigned(number, 10, 0, 1 << 20, NULL, NULL))
    *mistake = g_strdup("an offset is a decimal number of bytes");
  else if (!g_strv_contains((const char *[]){"string", "vtable", "type_index", NULL}, name) &&
           !type_is_builtin(name) && !find_block(profile, name, NULL))
    *mistake = g_strdup_printf("%s is neither a built-in type nor a [layout]", name);
  return !*mistake;
}

static bool has_text(Bytes names, const char *text) {
  return names.size && memmem(names.data, names.size, text, strlen(text));
}

/* The new string may be inlined whole, but the old one always needs something of its library. */
static bool uses_new_strings(Module *module) {
  Bytes names = section_whole(module->file ? elf_file_section(module->file, ".dynstr") : NULL);
  return has_text(names, "__cxx11") ||
         (has_text(names, "libstdc++.so") && !has_text(names, "_ZNSs"));
}

/* A struct whose members all have one type and follow each other. */
static Type *build_run(DebugInfo *info, const char *name, Type *argument, Type *type,
                       const char *const *names) {
  Type *built = type_declare_struct(info, name, argument);
  g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
  for (; *names; names++) {
    Member member = {*names, type, .bit_offset = 8 * type_size(type) * members->len};
    g_array_append_val(members, member);
  }
  type_define_struct(built, members, type_size(type) * members->len);
  return built;
}

/* As libstdc++ lays it out: a map of blocks and its size, then an iterator for each end. */
static Type *build_deque(DebugInfo *info, Type *element) {
  Type *end = build_run(info, "iterator", NULL, type_pointer_to(element),
                        (const char *[]){"_M_cur", "_M_first", "_M_last", "_M_node", NULL});
  Member member = {
      "_M_impl",
      build_run(info, "ends", NULL, end, (const char *[]){"_M_start", "_M_finish", NULL}),
      .bit_offset = 16 * debug_info_process(info)->word_size};
  g_autoptr(GArray) members = g_array_append_val(g_array_new(FALSE, FALSE, sizeof(Member)), member);
  Type *deque = type_declare_struct(info, "std::deque<>", element);
  type_define_struct(deque, members, member.bit_offset / 8 + type_size(member.type));
  return deque;
}

static Type *build_layout(Builder *builder, const char *name);

static Type *build_type(Builder *builder, const char *spelling) {
  DebugInfo *info = inspector_debug_info(builder->frameworks->inspector);
  if (builder->depth == MAX_TYPE_NESTING) return type_builtin(info, "void");
  if (strcmp(spelling, "string") == 0)
    return type_declare_string(info,
                               uses_new_strings(builder->module) ? STRING_GNU : STRING_GNU_OLD);
  if (strcmp(spelling, "vtable") == 0) return type_pointer_to(type_builtin(info, "void"));
  if (strcmp(spelling, "type_index") == 0)
    return build_run(info, "std::type_index", NULL, type_pointer_to(type_builtin(info, "void")),
                     (const char *[]){"_M_target", NULL});
  Wrapper wrapper;
  g_autofree char *argument = unwrap(spelling, &wrapper);
  builder->depth++;
  Type *inner = argument ? build_type(builder, argument) : type_builtin(info, spelling);
  if (!inner) inner = build_layout(builder, spelling);
  builder->depth--;
  if (!inner) inner = type_builtin(info, "void");
  if (!argument) return inner;
  if (wrapper == WRAP_ARRAY) return type_array_of(inner, array_length(spelling));
  if (wrapper == WRAP_VECTOR)
    return build_run(info, "std::vector<>", inner, type_pointer_to(inner),
                     (const char *[]){"__begin_", "__end_", "__cap_", NULL});
  if (wrapper == WRAP_SHARED_PTR)
    return build_run(info, "std::shared_ptr<>", inner, type_pointer_to(inner),
                     (const char *[]){"_M_ptr", "_M_refcount", NULL});
  return wrapper == WRAP_DEQUE ? build_deque(info, inner) : type_pointer_to(inner);
}

static Type *build_layout(Builder *builder, const char *name) {
  Frameworks *frameworks = builder->frameworks;
  const Block *block = find_block(builder->framework->profile, name, builder->version);
  g_autofree char *key = g_strdup_printf("%p %p %s", (const void *)block, (void *)builder->module,
                                         builder->version ? builder->version : "");
  Type *type = block ? g_hash_table_lookup(frameworks->layout_types, key) : NULL;
  if (type || !block) return type;
  type = type_declare_struct(inspector_debug_info(frameworks->inspector), name, NULL);
  g_hash_table_insert(frameworks->layout_types, g_steal_pointer(&key), type);
  g_hash_table_insert(frameworks->layout_blocks, type, (void *)block);
  g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
  uint64_t word = inspector_process(frameworks->inspector)->word_size;
  uint64_t end = 0;
  FOR_EACH_POINTER (const Entry, entry, block->entries) {
    if (!entry->is_member) continue;
    g_autofree char *spelling = without_offset(entry->text->str);
    const char *offset = strchr(entry->text->str, '@');
    Member member = {.name = strcmp(spelling, "vtable") == 0 ? "_vptr" : entry->key,
                     .type = build_type(builder, spelling)};
    uint64_t size = type_size(member.type) == SIZE_UNKNOWN ? 0 : type_size(member.type);
    uint64_t alignment = CLAMP(
        type_kind(member.type) == TYPE_ARRAY ? type_size(type_target(member.type)) : size, 1, word);
    uint64_t start = offset ? g_ascii_strtoull(offset + 1, NULL, 10)
                            : (end + alignment - 1) / alignment * alignment;
    member.bit_offset = 8 * start;
    end = start + size;
    if (size) g_array_append_val(members, member);
  }
  const char *size = block_text(block, "sizeof");
  type_define_struct(type, members,
                     size ? g_ascii_strtoull(size, NULL, 10) : (end + word - 1) / word * word);
  return type;
}

Type *layout_type(Frameworks *frameworks, Framework *framework, Module *module, const char *name,
                  const char *version) {
  return build_layout(&(Builder){frameworks, framework, module, version, 0}, name);
}

bool layout_starts_with_vector(Type *layout) {
  size_t count = 0;
  const Member *first = type_members(layout, &count);
  return count && !first->bit_offset &&
         (strcmp(type_class_name(first->type), "std::vector<>") == 0 ||
          layout_starts_with_vector(first->type));
}

const Block *layout_block_of(const Frameworks *frameworks, Type *type) {
  return g_hash_table_lookup(frameworks->layout_blocks, type);
}

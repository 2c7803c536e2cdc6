/* Types that hold one value, or a fixed few. */
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/value/dynamic.h"
#include "inspector.h"
#include "readers.h"

enum { MAX_ALTERNATIVES = 1024 };

static void hold_inner(Container *container, Value inner) {
  container->inner = inner;
  container_fail(container, inner.absence);
}

void read_pair(Container *container, Value object) {
  Inspector *inspector = container->inspector;
  Value items[] = {value_path(inspector, object, "first"), value_path(inspector, object, "second")};
  if (!items[0].type) container_fail(container, items[0].absence);
  container_hold_list(container, value_from_list(inspector, items, G_N_ELEMENTS(items)));
}

static bool is_tuple_leaf(Type *type, const void *index) {
  const char *name = name_last_component(type_class_name(type));
  return (g_str_has_prefix(name, "_Head_base<") || g_str_has_prefix(name, "__tuple_leaf<")) &&
         g_ascii_strtoull(strchr(name, '<') + 1, NULL, 10) == *(const uint64_t *)index;
}

static bool tuple_element(Inspector *inspector, Value tuple, uint64_t index, Value *element) {
  Value leaf;
  if (!value_find_base(inspector, tuple, is_tuple_leaf, &index, &leaf)) return false;
  size_t count = 0;
  /* The one member or, for an empty element, the one base. */
  const Member *members = type_members(leaf.type, &count);
  *element = count ? value_of_member(inspector, leaf, &members[count - 1])
                   : value_absent(NULL, ABSENT_NO_DEBUG_INFO);
  return true;
}

void read_tuple(Container *container, Value object) {
  Inspector *inspector = container->inspector;
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  Value tuple = value_path(inspector, object, "__base_|base_");
  for (Value item; tuple_element(inspector, tuple.type ? tuple : object, items->len, &item);)
    g_array_append_val(items, item);
  if (!items->len && !g_str_has_suffix(type_class_name(object.type), "<>"))
    container_fail(container, ABSENT_NO_DEBUG_INFO);
  container_hold_list(container,
                      value_from_list(inspector, (const Value *)(void *)items->data, items->len));
}

void read_optional(Container *container, Value object) {
  container->inner =
      value_path(container->inspector, object, "_M_payload._M_payload._M_value|__val_");
  uint64_t is_engaged = container_number(container, object, "_M_payload._M_engaged|__engaged_");
  container_check(container, is_engaged <= 1);
  if (!is_engaged) container_fail(container, ABSENT_EMPTY);
}

void read_variant(Container *container, Value object) {
  static const char index_path[] = "_M_index|__impl_.__index|__impl.__index";
  Inspector *inspector = container->inspector;
  uint64_t index = container_number(container, object, index_path);
  if (container->absence) return;
  uint64_t index_size = type_size(value_path(inspector, object, index_path).type);
  if (sign_extend(index, 8 * index_size) == -1) container_fail(container, ABSENT_EMPTY);
  container_check(container, index < MAX_ALTERNATIVES);
  if (container->absence) return;
  Value rest = value_path(inspector, object, "_M_u|__impl_.__data|__impl.__data");
  for (uint64_t i = 0; i < index; i++) rest = value_path(inspector, rest, "_M_rest|__tail");
  Value first = value_path(inspector, rest, "_M_first|__head.__value");
  container_check(container, first.type);
  /* libstdc++ keeps the alternative in raw storage that has its type as an argument. */
  if (first.type && value_path(inspector, rest, "_M_first").type)
    first = value_part(first, 0, type_template_type(first.type, 0));
  hold_inner(container, first);
}

void read_atomic(Container *container, Value object) {
  Type *content = type_template_type(object.type, 0);
  container->is_transparent = true;
  /* An atomic smart pointer is no plain copy of one. */
  if (content && strstr(type_class_name(content), "_ptr<"))
    container_fail(container, ABSENT_UNSUPPORTED);
  hold_inner(container,
             content ? value_part(object, 0, content) : value_absent(NULL, ABSENT_NO_DEBUG_INFO));
}

void read_unique_pointer(Container *container, Value object) {
  Inspector *inspector = container->inspector;
  Value pointer = value_path(inspector, object, "_M_t._M_t|__ptr_.__value_|__ptr_");
  if (pointer.type && type_kind(pointer.type) != TYPE_POINTER)
    tuple_element(inspector, pointer, 0, &pointer);
  hold_inner(container, pointer);
}

void read_shared_pointer(Container *container, Value object) {
  Inspector *inspector = container->inspector;
  hold_inner(container, value_path(inspector, object, "_M_ptr|__ptr_"));
  if (!g_str_has_prefix(name_last_component(type_class_name(object.type)), "weak_ptr<")) return;
  uint64_t control = container_word_in(container, object, 1);
  if (!control) return;
  /* After the vtable pointer: libstdc++ counts owners in an int, libc++ in a long from -1. */
  const Process *process = inspector_process(inspector);
  uint64_t owners = container_word_at(container, control, 1);
  bool is_llvm = value_path(inspector, object, "__ptr_").type;
  /* Where the count has a mutex, as on RISC-V, that comes first. */
  Value count = value_path(
      inspector, value_dereference(inspector, value_path(inspector, object, "_M_refcount._M_pi")),
      "_M_use_count");
  if (is_llvm ? process_signed_word(process, owners) == -1
              : !process_uint_or_zero(
                    process,
                    count.type && !count.absence ? count.address : control + process->word_size, 4))
    container_fail(container, ABSENT_EMPTY);
}

void read_plain_iterator(Container *container, Value object) {
  hold_inner(container,
             value_path(container->inspector, object, "_M_current|_M_data|__i_|__i|__f_"));
}

void read_type_index(Container *container, Value object) {
  uint64_t type_info = container_word_in(container, object, 0);
  const char *name = NULL;
  if (!container->absence)
    container_fail(container, type_info_name(container->inspector, type_info, &name));
  if (name) container->inner = value_from_text(container->inspector, name, strlen(name));
}

void read_rust_enum(Container *container, Value object) {
  size_t count = 0;
  const Member *members = type_members(object.type, &count);
  const Member *chosen = NULL;
  WideWord tag = 0;
  uint64_t spare_bits = 0;
  if (members->is_discriminant) {
    Value discriminant = value_of_member(container->inspector, object, members);
    container_fail(container, value_wide_integer(container->inspector, discriminant, &tag));
    spare_bits = 8 * (sizeof tag - CLAMP(type_size(members->type), 1, sizeof tag));
  }
  for (const Member *member = members; member != members + count; member++)
    if (member->is_variant &&
        (member->is_default_variant ? !chosen : (member->discriminant ^ tag) << spare_bits == 0))
      chosen = member;
  container_check(container, chosen);
  if (container->absence) return;
  container->inner = value_of_member(container->inspector, object, chosen);
  container->variant_name = chosen->name;
}

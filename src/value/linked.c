/* Containers whose elements lie in nodes. */
#include "inspector.h"
#include "readers.h"

/* No balanced tree that fits in memory is deeper. */
enum { MAX_TREE_DEPTH = 128 };

/* Which of its words a node keeps its links in. */
typedef struct {
  int next, previous;      /* in a list */
  int parent, left, right; /* in a tree */
} Links;

static void find_payload(Container *container, Value object, uint64_t links_size) {
  container->element = type_template_type(object.type, 0);
  if (container->kind == CONTAINER_MAP) {
    container->mapped = type_template_type(object.type, 1);
    container_size_of(container, container->mapped);
  }
  container_size_of(container, container->element);
  if (container->absence) return;
  uint64_t alignment = MAX(type_alignment(container->element),
                           container->mapped ? type_alignment(container->mapped) : 1);
  container->payload_offset = align_up(links_size, alignment);
}

/* Nodes point back into the object, so it must have an address. */
static uint64_t address_of(Container *container, Value part) {
  container_fail(container, part.absence);
  if (part.form != VALUE_IN_MEMORY) container_fail(container, ABSENT_OPTIMIZED_OUT);
  return part.address;
}

static uint64_t next_in_ring(Container *container) {
  const Links *links = container->layout;
  uint64_t next = container_word_at(container, container->node, links->next);
  container_check(container,
                  container_word_at(container, next, links->previous) == container->node);
  container->node = next;
  return next == container->end ? 0 : next;
}

void read_list(Container *container, Value object) {
  static const Links gnu = {.next = 0, .previous = 1};
  static const Links llvm = {.next = 1, .previous = 0};
  static const char size_path[] = "_M_impl._M_node._M_size|__size_alloc_.__value_|__size_";
  Inspector *inspector = container->inspector;
  container->layout = value_path(inspector, object, "__end_").type ? &llvm : &gnu;
  container->node = container->end =
      address_of(container, value_path(inspector, object, "_M_impl._M_node|__end_"));
  container->next_node = next_in_ring;
  /* With the old string ABI, libstdc++'s list does not know its size. */
  if (value_path(inspector, object, size_path).type)
    container->count = container_number(container, object, size_path);
  find_payload(container, object, 2 * container_word_size(container));
}

static uint64_t next_in_chain(Container *container) {
  container->node =
      container->index ? container_word_at(container, container->node, 0) : container->first;
  return container->node;
}

static uint64_t first_word_of(Container *container, Value object, const char *paths) {
  return container_word_in(container, value_path(container->inspector, object, paths), 0);
}

void read_forward_list(Container *container, Value object) {
  container->first = first_word_of(container, object, "_M_impl._M_head|__before_begin_");
  container->next_node = next_in_chain;
  find_payload(container, object, container_word_size(container));
}

void read_hash_table(Container *container, Value object) {
  container->first = first_word_of(container, object,
                                   "_M_h._M_before_begin|__table_.__p1_|__table_.__first_node_");
  container->count = container_number(
      container, object, "_M_h._M_element_count|__table_.__p2_.__value_|__table_.__size_");
  container->next_node = next_in_chain;
  /* libc++ keeps the hash before the element, libstdc++ after it. */
  bool is_llvm = value_path(container->inspector, object, "__table_").type;
  find_payload(container, object, (is_llvm ? 2 : 1) * container_word_size(container));
}

static uint64_t leftmost(Container *container, uint64_t node) {
  const Links *links = container->layout;
  for (unsigned depth = 0; depth < MAX_TREE_DEPTH; depth++) {
    uint64_t left = container_word_at(container, node, links->left);
    if (!left) return node;
    container_check(container, container_word_at(container, left, links->parent) == node);
    node = left;
  }
  container_fail(container, ABSENT_CORRUPT);
  return 0;
}

static uint64_t successor(Container *container, uint64_t node) {
  const Links *links = container->layout;
  uint64_t right = container_word_at(container, node, links->right);
  if (right) {
    container_check(container, container_word_at(container, right, links->parent) == node);
    return leftmost(container, right);
  }
  /* Each link was checked on the way down, so the way up ends at the root. */
  while (node != container->first && !container->absence) {
    uint64_t parent = container_word_at(container, node, links->parent);
    if (container_word_at(container, parent, links->left) == node) return parent;
    node = parent;
  }
  return 0;
}

static uint64_t next_in_tree(Container *container) {
  if (container->index)
    container->node = successor(container, container->node);
  else
    container->node = container->first ? leftmost(container, container->first) : 0;
  return container->node;
}

void read_tree(Container *container, Value object) {
  static const Links gnu = {.parent = 1, .left = 2, .right = 3};
  static const Links llvm = {.parent = 2, .left = 0, .right = 1};
  /* libc++'s element may start in the padding after the colour. */
  uint64_t links_size = 3 * container_word_size(container);
  bool is_llvm = value_path(container->inspector, object, "__tree_").type;
  container->layout = is_llvm ? &llvm : &gnu;
  container->first = first_word_of(
      container, object, "_M_t._M_impl._M_header._M_parent|__tree_.__pair1_|__tree_.__end_node_");
  container->count = container_number(
      container, object, "_M_t._M_impl._M_node_count|__tree_.__pair3_.__value_|__tree_.__size_");
  container->next_node = next_in_tree;
  find_payload(container, object, links_size + (is_llvm ? 1 : container_word_size(container)));
}

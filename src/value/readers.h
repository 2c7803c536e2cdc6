/* One reader for each family of containers. A reader fills in a Container from its object.
 *
 * Members are named by paths, with one alternative for each library and version, so that no reader
 * asks which library it has before it. Nodes are read by offset: compilers leave their types out.
 */
#pragma once

#include "coreinspect/value/container.h"

typedef void (*ContainerReader)(Container *container, Value object);

/* contiguous.c */
void read_array(Container *container, Value object);
void read_string(Container *container, Value object);
void read_string_view(Container *container, Value object);
void read_vector(Container *container, Value object);
void read_bit_vector(Container *container, Value object);
void read_std_array(Container *container, Value object);
void read_span(Container *container, Value object);
void read_deque(Container *container, Value object);
void read_rust_slice(Container *container, Value object);
void read_rust_vec(Container *container, Value object);

/* linked.c */
void read_list(Container *container, Value object);
void read_forward_list(Container *container, Value object);
void read_tree(Container *container, Value object);
void read_hash_table(Container *container, Value object);

/* wrappers.c */
void read_pair(Container *container, Value object);
void read_tuple(Container *container, Value object);
void read_optional(Container *container, Value object);
void read_variant(Container *container, Value object);
void read_atomic(Container *container, Value object);
void read_unique_pointer(Container *container, Value object);
void read_shared_pointer(Container *container, Value object);
void read_plain_iterator(Container *container, Value object);
void read_type_index(Container *container, Value object);
void read_rust_enum(Container *container, Value object);

/* go.c */
void read_go_slice(Container *container, Value object);
void read_go_map(Container *container, Value object);
void read_go_channel(Container *container, Value object);
void read_go_interface(Container *container, Value object);

/* rust.c */
void read_rust_hash_table(Container *container, Value object);
void read_rust_tree(Container *container, Value object);
void read_rust_box(Container *container, Value object);
void read_rust_dyn(Container *container, Value object);
void read_rust_counted(Container *container, Value object);

/* gathered.c: a Gatherer adds the addresses of entries, in order, for as long as it may. */
typedef struct Gathering Gathering;
typedef void (*Gatherer)(Container *container, Value source);
void container_gather(Container *container, Value source, uint64_t count, Gatherer gather);
bool container_may_gather(Container *container);
void container_add_entry(Container *container, uint64_t key, uint64_t mapped);
/* Both take NULL, and give it if they fail. `offset` may be NULL. */
Type *container_member(Container *container, Type *type, const char *path, uint64_t *offset);
Type *container_target(Container *container, Type *type);

void container_hold(Container *container, Value storage, Type *element, uint64_t count);
void container_hold_list(Container *container, Value list);

/* These keep the first failure in the container, and then give 0. */

static inline void container_fail(Container *container, Absence absence) {
  if (!container->absence) container->absence = absence;
}

static inline void container_check(Container *container, bool is_consistent) {
  if (!is_consistent) container_fail(container, ABSENT_CORRUPT);
}

uint64_t container_number(Container *container, Value object, const char *paths);
/* The word with this index, from an address or in an object. */
uint64_t container_word_at(Container *container, uint64_t address, int64_t index);
uint64_t container_word_in(Container *container, Value object, uint64_t index);

uint64_t container_word_size(const Container *container);

uint64_t container_size_of(Container *container, Type *type);

static inline uint64_t align_up(uint64_t offset, uint64_t alignment) {
  return (offset + alignment - 1) & ~(alignment - 1);
}

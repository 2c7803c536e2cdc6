/* Arrays, and the containers of libstdc++, libc++ and Rust, behind one way of walking them. */
#pragma once

#include "coreinspect/value/value.h"

/* No walk takes more steps than this. */
enum { CONTAINER_MAX_STEPS = 1 << 24 };

typedef enum {
  CONTAINER_NONE,
  CONTAINER_STRING,
  CONTAINER_SEQUENCE,
  CONTAINER_MAP,
  CONTAINER_TUPLE,
  CONTAINER_WRAPPER, /* optional, variant, atomic: `inner` is the content, or ABSENT_EMPTY */
  CONTAINER_POINTER, /* `inner` is the plain pointer */
} ContainerKind;

typedef struct Container Container;
struct Container {
  ContainerKind kind;
  Absence absence; /* why it cannot be walked, or why the walk ended early */
  uint64_t count;  /* may be SIZE_UNKNOWN */
  Type *element;   /* of a map, the key */
  Type *mapped;
  Value inner; /* of contiguous elements, their storage */
  bool is_contiguous;
  bool is_transparent;      /* an atomic: it behaves as its content does */
  const char *variant_name; /* of a Rust enum */
  const char *label;        /* what is written before its content, or NULL */
  bool is_nil;

  /* The walk's own. */
  Inspector *inspector;
  uint64_t index;
  /* Indexed containers give any element at once; linked ones give the next node, 0 at the end. */
  Value (*at)(Container *container, uint64_t index);
  uint64_t (*next_node)(Container *container);
  uint64_t node, end, first, payload_offset, block_length;
  const void *layout;
  GHashTable *seen;
  Value partner; /* in an indexed map, the value of the key that `at` gave last */
  void *walk;    /* a runtime's own, which is freed with the container */
};

/* The kind is CONTAINER_NONE if the value is no container. */
void container_open(Container *container, Inspector *inspector, Value value);
void container_clear(Container *container);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Container, container_clear)

/* Gives the next element, and for a map its value in `*mapped` (which may be NULL). */
bool container_next(Container *container, Value *element, Value *mapped);

/* Moves on to the element with this index, which must not have been passed. */
void container_skip_to(Container *container, uint64_t index);

/* Appends the elements to an array of Value; those of a map are lists of key and value. Gives the
 * reason if the walk did not reach the end, which may be `limit`. */
Absence value_list_items(Inspector *inspector, Value value, guint limit, GArray *items);

bool type_is_character(Type *type);
/* True for a pointer to characters that begin a string without control codes. */
bool value_points_to_text(Inspector *inspector, Value pointer);

/* Appends, as UTF-8, the text of a string, a character array or a pointer to characters. Gives
 * ABSENT_OVER_BUDGET after `limit` characters, and ABSENT_INVALID if the value is none of these.
 * `*source` is set to the memory that the characters are in. */
Absence value_text(Inspector *inspector, Value value, size_t limit, GString *out, Range *source);

/* What a plain or smart pointer points to, or what an optional, variant or atomic holds. */
Value value_dereference(Inspector *inspector, Value value);

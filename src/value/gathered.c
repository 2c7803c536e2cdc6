/* Tables and trees that are simplest to walk from their start. Each walk goes twice as far as the
 * last, so that the first few entries of a huge one cost little. */
#include "readers.h"

struct Gathering {
  Gatherer gather;
  uint64_t room, count, steps;
  uint64_t entries[][2];
};

bool container_may_gather(Container *container) {
  Gathering *walk = container->walk;
  if (++walk->steps > CONTAINER_MAX_STEPS) container_fail(container, ABSENT_OVER_BUDGET);
  return !container->absence && walk->count < walk->room;
}

void container_add_entry(Container *container, uint64_t key, uint64_t mapped) {
  Gathering *walk = container->walk;
  if (!container_may_gather(container)) return;
  walk->entries[walk->count][0] = key;
  walk->entries[walk->count++][1] = mapped;
}

static Value gathered_at(Container *container, uint64_t index) {
  enum { FEWEST = 32 };
  Gathering *walk = container->walk;
  if (index >= CONTAINER_MAX_STEPS) container_fail(container, ABSENT_OVER_BUDGET);
  if (index >= walk->room && !container->absence) {
    uint64_t room = MIN(MAX(2 * index, FEWEST), MIN(container->count, CONTAINER_MAX_STEPS) + 1);
    container->walk = walk = g_realloc(walk, sizeof *walk + room * sizeof *walk->entries);
    walk->room = room;
    walk->count = walk->steps = 0;
    walk->gather(container, container->inner);
    container_check(container, walk->count == MIN(room, container->count));
  }
  if (container->absence) return value_absent(container->element, container->absence);
  if (container->mapped) container->partner = value_at(container->mapped, walk->entries[index][1]);
  return value_at(container->element, walk->entries[index][0]);
}

void container_gather(Container *container, Value source, uint64_t count, Gatherer gather) {
  container->walk = g_memdup2(&(Gathering){.gather = gather}, sizeof(Gathering));
  container->inner = source;
  container->count = count;
  container->at = gathered_at;
}

Type *container_member(Container *container, Type *type, const char *path, uint64_t *offset) {
  Value member = type ? value_path(container->inspector, value_at(type, 0), path) : (Value){0};
  if (!member.type) container_fail(container, ABSENT_UNSUPPORTED);
  if (offset) *offset = member.address;
  return member.type;
}

Type *container_target(Container *container, Type *type) {
  if (type && (type_kind(type) == TYPE_POINTER || type_kind(type) == TYPE_ARRAY))
    return type_target(type);
  container_fail(container, ABSENT_UNSUPPORTED);
  return NULL;
}

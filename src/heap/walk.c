/* Walks the whole heap, and answers from what that found. */
#include "coreinspect/base/text.h"
#include "coreinspect/base/workers.h"
#include "state.h"

static void keep_to_budget(Heap *heap) {
  uint64_t left = heap->inputs.most_bytes;
  FOR_EACH_POINTER (Region, region, heap->regions) {
    uint64_t size = region->alignment ? region->blocks.end - region->blocks.start : 0;
    if (size > left) {
      region->limit = region->blocks.start + left;
      heap_add_doubt(heap, "the walk stopped at its limit");
    }
    left -= MIN(size, left);
  }
}

static void read_region(void *region) { region_read(region); }

static void read_regions(const Heap *heap) {
  Workers *workers = workers_create(heap_worker_count(heap));
  FOR_EACH_POINTER (Region, region, heap->regions) workers_add(workers, read_region, region);
  workers_finish(workers);
}

/* The outer region and the place of the block that a nested region lies in. */
static Region *find_host(const Heap *heap, const Region *nested, uint64_t *place) {
  const RegionEntry *host = ranges_find(heap->outer, nested->range.start);
  if (!host || !range_contains(host->region->blocks, nested->range.start)) return NULL;
  *place = region_start_of(host->region, region_place(host->region, nested->range.start));
  return host->region;
}

/* Of several kinds at one block, the first is kept: a bad header explains a bad link. */
static int compare_damage(const void *a, const void *b) {
  const Damage *first = a;
  const Damage *second = b;
  if (first->block != second->block) return first->block < second->block ? -1 : 1;
  return (int)first->kind - (int)second->kind;
}

static void sort_damage(GArray *damage) {
  g_array_sort(damage, compare_damage);
  guint kept = 0;
  FOR_EACH_ELEMENT (const Damage, one, damage)
    if (!kept || g_array_index(damage, Damage, kept - 1).block != one->block)
      g_array_index(damage, Damage, kept++) = *one;
  g_array_set_size(damage, kept);
}

void heap_walk(Heap *heap) {
  if (heap->is_walked) return;
  heap->is_walked = true;
  FOR_EACH_ELEMENT (const OpenAllocator, opened, heap->allocators) {
    heap->current = *opened;
    if (opened->allocator->survey && !heap->refusal) opened->allocator->survey(opened->state);
  }
  if (heap->refusal) {
    g_array_set_size(heap->outer, 0);
    g_array_set_size(heap->nested, 0);
    g_ptr_array_set_size(heap->regions, 0);
    return;
  }
  if (heap->inputs.most_bytes) keep_to_budget(heap);
  read_regions(heap);
  FOR_EACH_ELEMENT (const OpenAllocator, opened, heap->allocators)
    if (opened->allocator->finish) opened->allocator->finish(opened->state);
  FOR_EACH_ELEMENT (const RegionEntry, nested, heap->nested) {
    uint64_t place = 0;
    Region *host = find_host(heap, nested->region, &place);
    if (host && region_state(host, place) == BLOCK_USED)
      region_set_state(host, region_address(host, place), BLOCK_INTERNAL);
  }
  sort_damage(heap->damage);
  if (heap->damage->len) heap_add_doubt(heap, "the heap is damaged");
  g_ptr_array_sort(heap->doubts, text_compare_elements);
}

GPtrArray *heap_other_allocators(Heap *heap) {
  heap_walk(heap);
  GPtrArray *names = g_ptr_array_new();
  FOR_EACH_POINTER (const Region, region, heap->regions) {
    void *name = (void *)region->allocator->name;
    if (name != heap->name && !g_ptr_array_find(names, name, NULL)) g_ptr_array_add(names, name);
  }
  return names;
}

const GArray *heap_damage(Heap *heap) {
  heap_walk(heap);
  return heap->damage;
}

const GPtrArray *heap_doubts(Heap *heap) {
  heap_walk(heap);
  return heap->doubts;
}

HeapTotals heap_totals(Heap *heap) {
  heap_walk(heap);
  Amount amounts[BLOCK_UNREAD + 1] = {0};
  uint64_t all = 0;
  FOR_EACH_POINTER (const Region, region, heap->regions) {
    for (uint64_t place = 0, next = 0; place != NO_PLACE; place = next) {
      Range range = region_range(region, place, next = region_next_start(region, place));
      Amount *amount = &amounts[region_state(region, place)];
      amount->count++;
      amount->bytes += range.end - range.start;
    }
    if (!region->allocator->is_nested || !find_host(heap, region, &(uint64_t){0}))
      all += region->range.end - region->range.start;
  }
  HeapTotals totals = {amounts[BLOCK_USED], amounts[BLOCK_FREE], 0, amounts[BLOCK_UNREAD].bytes};
  totals.overhead = all - MIN(all, totals.used.bytes + totals.free.bytes + totals.unread);
  return totals;
}

static bool look_up(const Heap *heap, Region *region, uint64_t address, Neighbourhood *found) {
  if (!region || address + region->gap < region->blocks.start || address >= region->blocks.end)
    return false;
  region_read(region);
  uint64_t place = region_start_of(
      region, region_place(region, MIN(address + region->gap, region->blocks.end - 1)));
  uint64_t next = region_next_start(region, place);
  *found = (Neighbourhood){.block = region_block(region, place)};
  if (place) found->before = region_block(region, region_start_of(region, place - 1));
  if (next != NO_PLACE) found->after = region_block(region, next);
  FOR_EACH_ELEMENT (const Damage, damage, heap->damage) {
    if (damage->block != found->block.range.start) continue;
    found->is_damaged = true;
    found->damage = damage->kind;
  }
  return true;
}

bool heap_find(Heap *heap, uint64_t address, Neighbourhood *found) {
  heap_walk(heap);
  return look_up(heap, heap_region_at(heap, address), address, found);
}

bool heap_glance(Heap *heap, uint64_t address, Neighbourhood *found) {
  if (heap->refusal) return false;
  if (heap->is_walked) return heap_find(heap, address, found);
  Region *region = heap_region_at(heap, address);
  if (region && !region->allocator->glance) return look_up(heap, region, address, found);
  FOR_EACH_ELEMENT (const OpenAllocator, opened, heap->allocators)
    if (opened->allocator->glance && opened->allocator->glance(opened->state, address, found))
      return true;
  return false;
}

bool heap_may_have_unmapped(Heap *heap, uint64_t pointer) {
  FOR_EACH_ELEMENT (const OpenAllocator, opened, heap->allocators)
    if (!heap->refusal && opened->allocator->may_have_unmapped &&
        opened->allocator->may_have_unmapped(opened->state, pointer))
      return true;
  return false;
}

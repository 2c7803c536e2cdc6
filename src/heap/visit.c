/* Deals the blocks in use out to several threads. */
#include "coreinspect/base/workers.h"
#include "state.h"

enum { CELLS_IN_BATCH = 4096 };

typedef struct {
  Region *region;
  size_t first_cell;
} Batch;

typedef struct {
  const GArray *batches;
  gint *taken;
  bool only_unreached;
  BlockVisitor visit;
  void *worker;
} Share;

static void visit_batch(const Share *share, Batch batch) {
  Region *region = batch.region;
  for (size_t i = batch.first_cell; i < MIN(batch.first_cell + CELLS_IN_BATCH, region->cell_count);
       i++) {
    const Cell *cell = &region->cells[i];
    uint64_t passed = cell->state[0] | cell->state[1] | (share->only_unreached ? cell->reached : 0);
    for (uint64_t starts = cell->starts & ~passed; starts; starts &= starts - 1) {
      uint64_t place = i * 64 + __builtin_ctzll(starts);
      share->visit(share->worker, region,
                   region_range(region, place, region_next_start(region, place)));
    }
  }
}

static void work(void *data) {
  const Share *share = data;
  for (guint i; (i = g_atomic_int_add(share->taken, 1)) < share->batches->len;)
    visit_batch(share, g_array_index(share->batches, Batch, i));
}

void heap_visit_blocks(const Heap *heap, bool only_unreached, BlockVisitor visit, void *workers,
                       size_t size) {
  g_autoptr(GArray) batches = g_array_new(FALSE, FALSE, sizeof(Batch));
  FOR_EACH_POINTER (Region, region, heap->regions)
    for (size_t cell = 0; cell < region->cell_count; cell += CELLS_IN_BATCH)
      g_array_append_vals(batches, &(Batch){region, cell}, 1);
  unsigned count = heap_worker_count(heap);
  gint taken = 0;
  g_autofree Share *shares = g_new(Share, count);
  Workers *pool = workers_create(count);
  for (unsigned i = 0; i < count; i++) {
    shares[i] = (Share){batches, &taken, only_unreached, visit, (char *)workers + i * size};
    workers_add(pool, work, &shares[i]);
  }
  workers_finish(pool);
}

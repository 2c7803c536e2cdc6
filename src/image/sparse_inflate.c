#include "sparse_inflate.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "inflater.h"

enum {
  PAGE = 4096,
  WINDOW = 128 << 10,
  /* Between restart points. Each takes 85 KiB, and to come back costs half a span on average. */
  SPAN = 1 << 20,
  MISSES_BEFORE_WHOLE_SPAN = 2,
  WHOLE_SPANS_OF_A_SEARCH = 8,
  RELEASED_AT_ONCE = 2 << 20,
};

typedef struct {
  pthread_mutex_t lock;
  Inflater *inflater;
  uint64_t end; /* of what is in the window, which is full except at the end of the stream */
  const uint8_t *released; /* the stream before this is no longer mapped in */
  uint8_t window[WINDOW];
} Reader;

typedef struct {
  Inflater *restart;
  unsigned misses;
} Span;

struct SparseInflate {
  uint8_t *out;
  uint64_t size;
  bool is_in_mapped_file;
  atomic_bool *is_filled; /* for each page */
  atomic_size_t filled_count;
  Span *spans;
  unsigned whole_spans;
  atomic_uint_fast64_t scanned; /* the front's end; every span that starts before has its restart */
  /* The front passes each byte once. The other comes back for what was not known to be needed. */
  Reader front, back;
};

static uint64_t count_of(uint64_t size, uint64_t unit) { return (size + unit - 1) / unit; }

SparseInflate *sparse_inflate_create(Bytes stream, bool is_in_mapped_file, uint8_t *out,
                                     uint64_t size) {
  SparseInflate *sparse = g_new0(SparseInflate, 1);
  sparse->out = out;
  sparse->size = size;
  sparse->is_in_mapped_file = is_in_mapped_file;
  sparse->is_filled = g_new0(atomic_bool, count_of(size, PAGE));
  sparse->spans = g_new0(Span, count_of(size, SPAN));
  Reader *readers[] = {&sparse->front, &sparse->back};
  for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
    pthread_mutex_init(&readers[i]->lock, NULL);
    readers[i]->inflater = inflater_create(stream, false);
    readers[i]->released = stream.data;
  }
  return sparse;
}

void sparse_inflate_destroy(SparseInflate *sparse) {
  for (uint64_t i = 0; i < count_of(sparse->size, SPAN); i++) g_free(sparse->spans[i].restart);
  inflater_destroy(sparse->front.inflater);
  inflater_destroy(sparse->back.inflater);
  g_free(sparse->spans);
  g_free(sparse->is_filled);
  g_free(sparse);
}

static void release_input(const SparseInflate *sparse, Reader *reader) {
  size_t page = getpagesize();
  const uint8_t *start = reader->released + -(uintptr_t)reader->released % page;
  const uint8_t *end = reader->inflater->input.at - (uintptr_t)reader->inflater->input.at % page;
  if (sparse->is_in_mapped_file && start < end) madvise((void *)start, end - start, MADV_DONTNEED);
  reader->released = reader->inflater->input.at;
}

static uint64_t window_start(const Reader *reader) {
  return reader->end ? (reader->end - 1) / WINDOW * WINDOW : 0;
}

static bool advance(SparseInflate *sparse, Reader *reader) {
  bool is_front = reader == &sparse->front;
  if (is_front && reader->end % SPAN == 0 && !sparse->spans[reader->end / SPAN].restart)
    sparse->spans[reader->end / SPAN].restart = g_memdup2(reader->inflater, sizeof(Inflater));
  size_t size = MIN(sparse->size - reader->end, WINDOW);
  if (!inflater_fill(reader->inflater, reader->window, size)) return false;
  reader->end += size;
  if (is_front) sparse->scanned = reader->end;
  if (reader->inflater->input.at - reader->released >= RELEASED_AT_ONCE)
    release_input(sparse, reader);
  return true;
}

/* Keeps those pages from `start` up to `end` that are in the window. The back's lock is held. */
static void keep(SparseInflate *sparse, const Reader *reader, uint64_t start, uint64_t end) {
  uint64_t first = window_start(reader);
  start = MAX(start / PAGE * PAGE, first);
  end = MIN(count_of(end, PAGE) * PAGE, reader->end);
  if (start < end) prepare_pages(sparse->out + start, end - start);
  for (uint64_t at = start; at < end; at += PAGE) {
    if (sparse->is_filled[at / PAGE]) continue;
    memcpy(sparse->out + at, reader->window + (at - first), MIN(end - at, PAGE));
    sparse->is_filled[at / PAGE] = true;
    sparse->filled_count++;
  }
}

bool sparse_inflate_scan(SparseInflate *sparse, uint64_t end) {
  bool is_sound = true;
  while (is_sound && sparse->scanned < MIN(end, sparse->size)) {
    pthread_mutex_lock(&sparse->front.lock);
    is_sound = sparse->front.end >= MIN(end, sparse->size) || advance(sparse, &sparse->front);
    pthread_mutex_unlock(&sparse->front.lock);
  }
  return is_sound;
}

/* It fills nothing if the front has passed `start`, as it may have for another thread. */
static bool fill_from_front(SparseInflate *sparse, uint64_t start, uint64_t end) {
  Reader *front = &sparse->front;
  if (start + WINDOW < sparse->scanned) return true;
  bool is_sound = sparse_inflate_scan(sparse, start / WINDOW * WINDOW);
  pthread_mutex_lock(&front->lock);
  while (is_sound && front->end <= start) is_sound = advance(sparse, front);
  if (is_sound) keep(sparse, front, start, end);
  pthread_mutex_unlock(&front->lock);
  return is_sound;
}

/* A span that is asked for often is kept whole. Many such mean that a search goes through all, and
 * then each is kept at once. */
static bool fill_from_back(SparseInflate *sparse, uint64_t start, uint64_t end) {
  Reader *back = &sparse->back;
  Span *span = &sparse->spans[start / SPAN];
  uint64_t span_start = start / SPAN * SPAN;
  if (back->end <= span_start || window_start(back) > start) {
    if (++span->misses > MISSES_BEFORE_WHOLE_SPAN ||
        sparse->whole_spans >= WHOLE_SPANS_OF_A_SEARCH) {
      sparse->whole_spans++;
      start = span_start;
      end = MIN(span_start + SPAN, sparse->size);
    }
    release_input(sparse, back);
    *back->inflater = *span->restart;
    back->released = back->inflater->input.at;
    back->end = span_start;
  }
  end = MIN(end, span_start + SPAN);
  for (;;) {
    if (back->end > start) keep(sparse, back, start, end);
    if (back->end >= end) return true;
    if (!advance(sparse, back)) return false;
  }
}

bool sparse_inflate_fill(SparseInflate *sparse, uint64_t start, uint64_t end) {
  bool is_sound = true;
  for (uint64_t at = start / PAGE * PAGE; is_sound && at < end; at += PAGE) {
    if (sparse->is_filled[at / PAGE]) continue;
    pthread_mutex_lock(&sparse->back.lock);
    is_sound = fill_from_front(sparse, at, end) &&
               (sparse->is_filled[at / PAGE] || fill_from_back(sparse, at, end));
    pthread_mutex_unlock(&sparse->back.lock);
  }
  return is_sound;
}

bool sparse_inflate_is_whole(const SparseInflate *sparse) {
  return sparse->filled_count == count_of(sparse->size, PAGE);
}

#include "ledger.h"

#include <string.h>
#include <sys/mman.h>

/* What the ledger knows of a record, and a reader has no use for. */
struct Links {
  uint64_t parent_serial;
  uint32_t next; /* in its bucket, or among the free records */
  uint32_t children;
};

static size_t storage_size(const Ledger *ledger, uint32_t capacity) {
  return capacity * (sizeof(OpenclRecord) + sizeof(Links)) +
         (sizeof *ledger->buckets << ledger->bucket_bits);
}

void ledger_open(Ledger *ledger, OpenclTable *table, uint32_t capacity) {
  *ledger = (Ledger){.lock = PTHREAD_MUTEX_INITIALIZER, .table = table, .bucket_bits = 1};
  while (1U << ledger->bucket_bits < capacity) ledger->bucket_bits++;
  /* Not on the heap, where the bug that is being hunted may well write. */
  void *storage = mmap(NULL, storage_size(ledger, capacity), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (storage != MAP_FAILED) {
    ledger->records = storage;
    ledger->links = (Links *)(ledger->records + capacity);
    ledger->buckets = (uint32_t *)(ledger->links + capacity);
  }
  *table = (OpenclTable){
      .magic = OPENCL_TABLE_MAGIC,
      .self = (uintptr_t)table,
      .version = OPENCL_TABLE_VERSION,
      .record_size = sizeof(OpenclRecord),
      .records = (uintptr_t)ledger->records,
      .capacity = ledger->records ? capacity : 0,
  };
}

void ledger_close(Ledger *ledger) {
  if (ledger->records) munmap(ledger->records, storage_size(ledger, ledger->table->capacity));
  memset(ledger->table, 0, sizeof *ledger->table);
}

static uint32_t *bucket_of(const Ledger *ledger, uint64_t handle) {
  return &ledger->buckets[handle * 0x9e3779b97f4a7c15U >> (64 - ledger->bucket_bits)];
}

static Links *links_of(const Ledger *ledger, const OpenclRecord *record) {
  return &ledger->links[record - ledger->records];
}

static OpenclRecord *find(const Ledger *ledger, uint64_t handle) {
  if (!ledger->records || !handle) return NULL;
  uint32_t at = *bucket_of(ledger, handle);
  while (at && ledger->records[at - 1].handle != handle) at = ledger->links[at - 1].next;
  return at ? &ledger->records[at - 1] : NULL;
}

static bool is_unused(const Ledger *ledger, const OpenclRecord *record) {
  return !record->references && !links_of(ledger, record)->children;
}

/* Frees the record, and each parent that only it kept. */
static void forget(Ledger *ledger, OpenclRecord *record) {
  while (record) {
    Links *links = links_of(ledger, record);
    uint32_t number = record - ledger->records + 1;
    uint32_t *link = bucket_of(ledger, record->handle);
    while (*link != number) link = &ledger->links[*link - 1].next;
    *link = links->next;
    __atomic_store_n(&record->handle, 0, __ATOMIC_RELEASE);
    links->next = ledger->first_free;
    ledger->first_free = number;

    OpenclRecord *parent = find(ledger, record->parent);
    if (!parent || parent->serial != links->parent_serial) return;
    links_of(ledger, parent)->children--;
    record = is_unused(ledger, parent) ? parent : NULL;
  }
}

static OpenclRecord *take_free_record(Ledger *ledger) {
  OpenclTable *table = ledger->table;
  if (!ledger->first_free)
    return table->used < table->capacity ? &ledger->records[table->used++] : NULL;
  OpenclRecord *record = &ledger->records[ledger->first_free - 1];
  ledger->first_free = links_of(ledger, record)->next;
  return record;
}

static void fill(Ledger *ledger, OpenclRecord *record, const OpenclRecord *object) {
  OpenclRecord unpublished = *object;
  unpublished.handle = 0;
  unpublished.serial = ledger->table->created;
  unpublished.references = 1;
  /* The handle that forget() cleared must not outlive the rest of its record. */
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  *record = unpublished;
  OpenclRecord *parent = find(ledger, object->parent);
  if (parent) links_of(ledger, parent)->children++;
  uint32_t *bucket = bucket_of(ledger, object->handle);
  *links_of(ledger, record) = (Links){parent ? parent->serial : 0, *bucket, 0};
  *bucket = record - ledger->records + 1;
  __atomic_store_n(&record->handle, object->handle, __ATOMIC_RELEASE);
}

void ledger_add(Ledger *ledger, const OpenclRecord *object) {
  pthread_mutex_lock(&ledger->lock);
  /* The driver only gives out a handle again when its earlier object is gone. */
  forget(ledger, find(ledger, object->handle));
  ledger->table->created++;
  OpenclRecord *record = take_free_record(ledger);
  if (record)
    fill(ledger, record, object);
  else
    ledger->table->dropped++;
  pthread_mutex_unlock(&ledger->lock);
}

void ledger_retain(Ledger *ledger, uint64_t handle) {
  pthread_mutex_lock(&ledger->lock);
  OpenclRecord *record = find(ledger, handle);
  if (record) record->references++;
  pthread_mutex_unlock(&ledger->lock);
}

uint64_t ledger_serial(Ledger *ledger, uint64_t handle) {
  pthread_mutex_lock(&ledger->lock);
  const OpenclRecord *record = find(ledger, handle);
  uint64_t serial = record ? record->serial : 0;
  pthread_mutex_unlock(&ledger->lock);
  return serial;
}

void ledger_release(Ledger *ledger, uint64_t handle, uint64_t serial) {
  pthread_mutex_lock(&ledger->lock);
  OpenclRecord *record = find(ledger, handle);
  if (record && record->serial == serial && record->references) {
    record->references--;
    if (is_unused(ledger, record)) forget(ledger, record);
  }
  pthread_mutex_unlock(&ledger->lock);
}

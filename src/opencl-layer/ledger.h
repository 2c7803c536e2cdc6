/* Keeps an OpenclTable up to date. Any thread may call any of these, in constant time; none of them
 * allocates after ledger_open. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "coreinspect/opencl/table.h"

typedef struct Links Links;

typedef struct {
  pthread_mutex_t lock;
  OpenclTable *table;
  OpenclRecord *records;
  Links *links;      /* one for each record */
  uint32_t *buckets; /* like all references to records here: the index plus one, or 0 */
  unsigned bucket_bits;
  uint32_t first_free;
} Ledger;

/* If there is no memory, the table has no capacity and counts every object as dropped. */
void ledger_open(Ledger *ledger, OpenclTable *table, uint32_t capacity);
void ledger_close(Ledger *ledger);

/* Adds a new object with one reference. The ledger gives it its serial. */
void ledger_add(Ledger *ledger, const OpenclRecord *object);
void ledger_retain(Ledger *ledger, uint64_t handle);

/* Once the driver has released a handle, it may give it to another thread before the ledger hears
 * of the release. So ask for the serial first (0 if there is no record), and release that. */
uint64_t ledger_serial(Ledger *ledger, uint64_t handle);
void ledger_release(Ledger *ledger, uint64_t handle, uint64_t serial);

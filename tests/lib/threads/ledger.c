/* Threads that add, retain and release objects in one ledger. */
#include "opencl-layer/ledger.h"

#include <stdlib.h>

enum { THREADS = 4, OBJECTS = 2000, CAPACITY = 16 };

static Ledger ledger;

/* The address of a local is a handle that no other thread has. */
static void *use_objects(void *unused) {
  uint64_t handle = (uintptr_t)&unused;
  for (int i = 0; i < OBJECTS; i++) {
    ledger_add(&ledger, &(OpenclRecord){.handle = handle});
    ledger_retain(&ledger, handle);
    uint64_t serial = ledger_serial(&ledger, handle);
    ledger_release(&ledger, handle, serial);
    ledger_release(&ledger, handle, serial);
    if (!serial || ledger_serial(&ledger, handle)) abort();
  }
  return NULL;
}

int main(void) {
  static OpenclTable table;
  pthread_t threads[THREADS];
  ledger_open(&ledger, &table, CAPACITY);
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, use_objects, NULL);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  ledger_close(&ledger);
}

// A Redis module with two bugs. It asks for the few functions it needs, so it needs no header.
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

typedef int Command(void *context, void **arguments, int count);

static void *(*get_context)(void *client);
static void (*lock_context)(void *context);
static int (*reply)(void *context, long long number);

static struct table { long capacity, entries; } *volatile table;

static int count_entries(void *context, void **arguments, int count) {
  return reply(context, table->entries);
}

static void *fetch_under_lock(void *unused) {
  int ends[2];
  char byte;
  if (pipe(ends)) return NULL;
  lock_context(get_context(NULL));
  fputs("fetch_under_lock holds the lock\n", stderr);
  return read(ends[0], &byte, 1) == 1 ? table : NULL;
}

static int fetch(void *context, void **arguments, int count) {
  pthread_t thread;
  return reply(context, pthread_create(&thread, NULL, fetch_under_lock, NULL));
}

int RedisModule_OnLoad(void *context, void **arguments, int count) {
  int (*get)(const char *, void *) = *(void **)context;
  void (*describe)(void *, const char *, int, int);
  int (*create)(void *, const char *, Command *, const char *, int, int, int);
  get("RedisModule_SetModuleAttribs", &describe);
  get("RedisModule_CreateCommand", &create);
  get("RedisModule_GetThreadSafeContext", &get_context);
  get("RedisModule_ThreadSafeContextLock", &lock_context);
  get("RedisModule_ReplyWithLongLong", &reply);
  describe(context, "field", 1, 1);
  return create(context, "field.count", count_entries, "", 0, 0, 0) ||
         create(context, "field.fetch", fetch, "", 0, 0, 0);
}

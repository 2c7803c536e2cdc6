/* A library that calls back into its host. */
#ifndef VERSION
#define VERSION 1
#endif

volatile int plugin_calls;

static __attribute__((noinline)) void plugin_step(void (*callback)(void)) {
  callback();
  plugin_calls += VERSION;
}

void plugin_run(void (*callback)(void)) {
  plugin_step(callback);
  plugin_calls++;
}

// Imitates the debug settings of the HCC runtime. Mode `quiet` leaves the mask at 0, so that no
// thread is given a short id.
#include <atomic>

#include "fixture.h"

#pragma GCC visibility push(default)
unsigned HCC_DB = 0;
unsigned HCC_DEFAULT_GPU = 0;
int HCC_SERIALIZE_KERNEL = 0;
int HCC_SERIALIZE_COPY = 0;
int HCC_OPT_FLUSH = 1;
int HCC_MAX_QUEUES = 20;
int HCC_PROFILE = 0;
int HCC_PROFILE_VERBOSE = 0x1f;

std::atomic<int> s_lastShortTid{1};

struct ShortTid {
  int _shortTid = s_lastShortTid++;
};

thread_local ShortTid hcc_tlsShortTid;
#pragma GCC visibility pop

namespace {

using fixture::truth;

// Using this allocates a thread's block without giving it a short id.
thread_local volatile bool has_called;

void call_runtime(bool logs) {
  has_called = true;
  if (logs && HCC_DB) truth(gettid(), "short-tid", std::to_string(hcc_tlsShortTid._shortTid));
}

template <bool logs>
void worker() {
  call_runtime(logs);
  fixture::park();
}

void print_mask() {
  const char *names[] = {"api",  "cmd",   "wait",     "aql",  "queue", "sig",  "lock", "kernarg",
                         "copy", "copy2", "resource", "init", "misc",  "aql2", "code", "cmd2"};
  std::string facts = "HCC_DB";
  for (int bit = 0; bit < 16; bit++)
    if (HCC_DB >> bit & 1) facts += std::string("|") + names[bit];
  truth(0, "debug-flags", facts);
}

}  // namespace

int fixture_main(const char *mode) {
  if (strcmp(mode, "quiet")) HCC_DB = 0x8185;
  HCC_DEFAULT_GPU = 2;
  HCC_SERIALIZE_KERNEL = 3;
  HCC_SERIALIZE_COPY = 1;
  HCC_MAX_QUEUES = 12;
  HCC_PROFILE = 2;
  print_mask();
  // The main thread goes last: short ids do not follow the order of thread ids.
  fixture::start_thread(worker<true>);
  fixture::start_thread(worker<false>);
  fixture::start_thread(worker<true>);
  call_runtime(true);
  CRASH();
  return 1;
}

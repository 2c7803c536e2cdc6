// What the imitations of frameworks share. Each prints the rows that a report must have, as lines
// of thread id (0 for the process), section and facts joined by `|`, and then crashes.
#pragma once

// GCC 12 raises a false alarm about adding a string to a literal.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wrestrict"
#endif

#include <cstddef>
#include <semaphore>
#include <string>
#include <thread>

#include "../parked.h"
#include "../values/expect.h"

#define EXPORTED __attribute__((visibility("default")))

// For a function that the framework has in another source file than its callers.
#ifdef __clang__
#define SEPARATE NOINLINE KEPT
#else
#define SEPARATE __attribute__((noipa))
#endif

// Pins a member to its offset in release builds, which have the old string ABI.
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
#define AT(type, member, offset) \
  static_assert(_GLIBCXX_USE_CXX11_ABI || offsetof(type, member) == (offset))

extern "C" EXPORTED int fixture_main(const char *mode);

namespace fixture {

inline void truth(pid_t tid, const char *section, const std::string &facts) {
  printf("%d\t%s\t%s\n", tid, section, facts.c_str());
  fflush(stdout);
}

inline std::binary_semaphore parked{0};

// Keeps the calling thread's frames and state as they are until the crash.
SEPARATE inline void park() {
  parked.release();
  while (pause()) continue;
}

// Returns once `body` has parked, which also fixes the order of the output.
inline void start_thread(void (*body)()) {
  static int threads = 0;
  std::thread(body).detach();
  parked.acquire();
  wait_for_sleeping_threads(++threads);
}

}  // namespace fixture

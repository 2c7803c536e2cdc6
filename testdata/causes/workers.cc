// A worker crashes in work that another thread asked for. That thread prints its id first. A second
// argument adds a bystander, which runs work of the same kind that never ends.
#include <omp.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <fstream>
#include <functional>
#include <future>
#include <string>
#include <thread>

#include "absl/synchronization/notification.h"

namespace {

int *volatile nowhere;
std::atomic<int> asker, bystander, held;

void wait_until_asleep(int tid) {
  for (int calm = 0; calm < 3; usleep(2000)) {
    std::string pid, name, state;
    std::ifstream("/proc/self/task/" + std::to_string(tid) + "/stat") >> pid >> name >> state;
    calm = state == "S" ? calm + 1 : 0;
  }
}

[[gnu::noinline]] void work(bool crashes) {
  if (!crashes) held++;
  while (!crashes) pause();
  wait_until_asleep(asker);
  if (bystander) wait_until_asleep(bystander);
  *nowhere = 1;
}

class Pool {
 public:
  explicit Pool(int size) {
    for (int i = 0; i < size; i++) std::thread(&Pool::loop, this).detach();
  }

  void add(std::function<void()> job) {
    std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    ready_.notify_one();
  }

 private:
  void loop() {
    for (;;) {
      std::unique_lock lock(mutex_);
      ready_.wait(lock, [this] { return !jobs_.empty(); });
      auto job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      job();
    }
  }

  std::deque<std::function<void()>> jobs_;
  std::mutex mutex_;
  std::condition_variable ready_;
};

[[gnu::noinline]] void by_future(Pool &pool, bool crashes) {
  std::packaged_task<void()> task([crashes] { work(crashes); });
  auto result = task.get_future();
  pool.add([&task] { task(); });
  result.get();
}

[[gnu::noinline]] void by_condition(Pool &pool, bool crashes) {
  struct {
    std::mutex mutex;
    std::condition_variable changed;
    bool is_done = false;
  } state;
  pool.add([&state, crashes, too_large_to_lie_in_place = std::string()] {
    work(crashes);
    std::lock_guard lock(state.mutex);
    state.is_done = true;
    state.changed.notify_one();
  });
  std::unique_lock lock(state.mutex);
  state.changed.wait(lock, [&] { return state.is_done; });
}

[[gnu::noinline]] void by_notification(Pool &pool, bool crashes) {
  absl::Notification done;
  pool.add([&done, crashes] {
    work(crashes);
    done.Notify();
  });
  done.WaitForNotification();
}

[[gnu::noinline]] void by_polling(Pool &pool, bool crashes) {
  std::atomic<bool> is_done = false;
  pool.add([&is_done, crashes] {
    work(crashes);
    is_done = true;
  });
  while (!is_done) usleep(100000);
}

// Neither region shares a variable, so nothing leads to the leader's stack.
[[gnu::noinline]] void by_team(bool crashes) {
  if (crashes) {
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() == 2) work(true);
  } else {
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() == 1) work(false);
  }
}

void ask(const std::string &way, Pool &pool, bool crashes) {
  (crashes ? asker : bystander) = gettid();
  if (crashes && way != "chain") dprintf(1, "%d\n", asker.load());
  if (way == "team") by_team(crashes);
  if (way == "async") std::async(std::launch::async, work, crashes).get();
  if (way == "thread") std::thread(work, crashes).join();
  if (way == "future") by_future(pool, crashes);
  if (way == "condition") by_condition(pool, crashes);
  if (way == "notification") by_notification(pool, crashes);
  if (way == "polling") by_polling(pool, crashes);
  if (way == "chain") std::async(std::launch::async, ask, "team", std::ref(pool), crashes).get();
  if (way == "forget") pool.add([crashes] { work(crashes); });
}

}  // namespace

extern "C" void wait_for_bystander(void) {
  while (!held) usleep(1000);
}

extern "C" void ask_in_library(const char *way, int crashes) {
  static Pool pool(3);
  ask(way, pool, crashes);
}

extern "C" void ask_and_wait_elsewhere(void) {
  static std::promise<void> never;
  ask_in_library("forget", 1);
  never.get_future().wait();
}

// The bystander is the main thread, and has the pool in its stack. With `queued`, the only worker
// is busy with a job that nobody waits for, and the bystander's job is next.
int main(int argc, char **argv) {
  std::string way = argv[1];
  bool is_queued = argc > 2 && std::string(argv[2]) == "queued";
  Pool pool(is_queued ? 1 : 3);
  if (is_queued) ask("forget", pool, true);
  if (argc > 2 && !is_queued)
    std::thread([&] {
      wait_for_bystander();
      ask(way, pool, true);
    }).detach();
  ask(way, pool, argc == 2);
}

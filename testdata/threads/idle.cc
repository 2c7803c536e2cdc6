// Threads that only wait, and others that look much like them. Each prints its role and its id.
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

pthread_mutex_t queues = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t has_mail, has_jobs, lanes[2];
int input[2], output[2];
std::atomic<int> started;
volatile int spinning;

void await(pthread_cond_t *condition) {
  pthread_mutex_lock(&queues);
  for (;;) pthread_cond_wait(condition, &queues);
}

void walk(int depth);
void walk_left(int depth) { walk(depth); }
void walk_right(int depth) { walk(depth); }
thread_local void (*step)(int);
void walk(int depth) {
  if (!depth) await(&has_jobs);  // walk waits
  step(depth - 1);
}
void descend(void (*way)(int), int depth) {
  step = way;
  walk(depth);
}

void serve_queue(pthread_cond_t *queue) { await(queue); }
void serve_lane(int lane) { await(&lanes[lane]); }
void flush_logs() { await(&has_mail); }  // flush_logs waits
void send_mail() { await(&has_mail); }

void read_input() { read(input[0], input, 1); }
void hold_ledger() {
  pthread_mutex_lock(&ledger);
  read_input();
}
void want_ledger() { pthread_mutex_lock(&ledger); }
void write_output() {
  static char text[1 << 20];
  write(output[1], text, sizeof text);
}
void spin() {
  for (spinning = 1;;) continue;
}
void spin_again() {
  for (spinning = 1;;) continue;
}
void (*task)();
void run_task() { task(); }
void run_share() { run_task(); }
void run_loop() { run_share(); }
void run_team() {
  started = syscall(SYS_gettid);
  run_loop();
}
void sleep_in_handler(int) {
  for (;;) pause();
}

// Returns once the thread is blocked.
template <class Work>
void start(const char *role, Work work) {
  started = 0;
  std::thread([work] {
    started = syscall(SYS_gettid);
    work();
  }).detach();
  while (!started) usleep(100);
  for (std::string state; state != "S"; usleep(100))
    std::ifstream("/proc/self/task/" + std::to_string(started) + "/stat") >> state >> state >>
        state;
  printf("%s %d\n", role, started.load());
}

namespace a_library_with_a_long_name {
struct Function {};
struct CombinePass {
  static void run() { abort(); }
};
template <class Unit, class Pass, class Results>
struct PassModel {
  static void run() { Pass::run(); }
};
void multiply_kernel() { PassModel<Function, CombinePass, std::vector<std::string>>::run(); }
template <class Signature, void (*kernel)(), class Arguments>
struct Unboxed {
  static void call() { kernel(); }
};
}  // namespace a_library_with_a_long_name

void raise_again(int number) {
  signal(number, SIG_DFL);
  raise(number);
}

int main() {
  if (pipe(input) || pipe(output)) return 1;
  for (int depth : {0, 1, 2, 9}) start("left", [depth] { descend(walk_left, depth); });
  auto descend_by = [](void (*way)(int)) { return [way] { descend(way, 3); }; };
  start("one_way", descend_by(walk_left));
  start("other_way", descend_by(walk_right));
  for (auto *queue : {&has_mail, &has_jobs}) start("queue", [queue] { serve_queue(queue); });
  for (int lane : {0, 1}) start("lane", [lane] { serve_lane(lane); });
  start("flusher", flush_logs);
  start("mailer", send_mail);
  start("reader", read_input);
  start("holder", hold_ledger);
  start("wanter", want_ledger);
  start("writer", write_output);
  signal(SIGUSR1, sleep_in_handler);
  start("handler", [] { raise(SIGUSR1); });
  for (auto *work : {spin, spin_again}) {
    task = work;
    spinning = 0;
    std::thread(run_team).detach();
    while (!spinning) usleep(100);
    printf("spinner %d\n", started.load());
  }
  fflush(stdout);
  struct sigaction action = {};
  action.sa_handler = raise_again;
  action.sa_flags = SA_NODEFER;
  sigaction(SIGABRT, &action, nullptr);
  using namespace a_library_with_a_long_name;
  Unboxed<Function(std::string), multiply_kernel, std::vector<Function>>::call();
}

// Failures that glog reports, with its signal handler installed.
#include <glog/logging.h>
#include <sched.h>

#include <thread>

#include "action.h"

BUG check_replicas(int one) { CHECK_EQ(one, 3) << "too few replicas"; }

BUG open_journal(int one) {
  LOG(ERROR) << "the first disk is slow";
  LOG(FATAL) << "journal " << one << " is unreadable";
}

static int *volatile shard;

BUG compact_shard(int one) { shard[one] = 0; }

BUG start_compaction(int one) {
  LOG(ERROR) << "the first disk is slow";
  // glog sends the signal again with kill(). With one CPU and a worker that yields to anything,
  // the main thread takes it before the worker can fault a second time.
  cpu_set_t cpus = {};
  CPU_SET(sched_getcpu(), &cpus);
  sched_setaffinity(0, sizeof cpus, &cpus);
  std::thread([one] {
    sched_param none = {};
    sched_setscheduler(0, SCHED_IDLE, &none);
    compact_shard(one);
  }).join();
}

int main(int argc, char **argv) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(argv[0]);
  google::InstallFailureSignalHandler();
  return run(argc, argv, {ACTION(check_replicas), ACTION(open_journal), ACTION(start_compaction)});
}

/* Lets a fixture crash only once its other threads are asleep, so that their stacks are known. */
#pragma once

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Those whose line in /proc has this text. */
static inline int count_threads(const char *state) {
  int count = 0;
  DIR *tasks = opendir("/proc/self/task");
  for (struct dirent *task; (task = readdir(tasks));) {
    char text[512] = "";
    snprintf(text, sizeof text, "/proc/self/task/%s/stat", task->d_name);
    FILE *stat = task->d_name[0] == '.' ? NULL : fopen(text, "r");
    if (!stat) continue;
    count += fgets(text, sizeof text, stat) && strstr(text, state);
    fclose(stat);
  }
  closedir(tasks);
  return count;
}

/* Threads that were there first, such as qemu's own, must not pass for the fixture's. */
static int older_threads;
__attribute__((constructor)) static void count_older_threads(void) {
  older_threads = count_threads(") ") - 1;
}

static inline void wait_for_sleeping_threads(int count) {
  /* A thread also sleeps for a moment on a contended lock, so the count must hold. */
  for (int stable = 0; stable < 3; usleep(2000))
    stable = count_threads(") S ") >= count + older_threads ? stable + 1 : 0;
}

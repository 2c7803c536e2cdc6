/* Lets a fixture crash only once its other threads are asleep, so that their stacks are known. */
#pragma once

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static inline int count_sleeping_threads(void) {
  int sleeping = 0;
  DIR *tasks = opendir("/proc/self/task");
  for (struct dirent *task; (task = readdir(tasks));) {
    char text[512] = "";
    snprintf(text, sizeof text, "/proc/self/task/%s/stat", task->d_name);
    FILE *stat = task->d_name[0] == '.' ? NULL : fopen(text, "r");
    if (!stat) continue;
    sleeping += fgets(text, sizeof text, stat) && strstr(text, ") S ");
    fclose(stat);
  }
  closedir(tasks);
  return sleeping;
}

static inline void wait_for_sleeping_threads(int count) {
  /* A thread also sleeps for a moment on a contended lock, so the count must hold. */
  for (int stable = 0; stable < 3; usleep(2000))
    stable = count_sleeping_threads() >= count ? stable + 1 : 0;
}

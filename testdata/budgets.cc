// Values that are larger than one budget or another. Prints each size before it crashes.
#include <forward_list>
#include <numeric>
#include <string>
#include <vector>

#include "values/expect.h"

struct Node {
  Node *next;
  int *number;
};

struct Job {
  int id;
};

struct Batch {
  long padding[100];
  int id;
};

std::vector<int> some(20000), many(300000);
std::forward_list<int> linked(300000, 7);
std::string text(5000, 'x');
char late[100000];
Node nodes[3];
Job near_job, far_job;
Batch batch{{}, 5};

int main() {
  std::iota(some.begin(), some.end(), 0);
  std::iota(many.begin(), many.end(), 0);
  late[sizeof late - 2] = 'z';
  // The second number cannot be read, and the last node leads back to the first.
  nodes[0] = {&nodes[1], &some[1]};
  nodes[1] = {&nodes[2], reinterpret_cast<int *>(0x7000)};
  nodes[2] = {&nodes[0], &some[1]};
  std::vector<Job *> jobs(300000);
  jobs[30000] = &near_job;
  jobs.back() = &far_job;
  Batch copy = batch;
  printf("%zu %zu\n", some.size(), many.size());
  fflush(stdout);
  CRASH();
  return copy.id;
}

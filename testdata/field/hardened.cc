// Failures that the C and C++ libraries, or the kernel, report.
#include <seccomp.h>
#include <sys/stat.h>

#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "action.h"

BUG index_prices(int one) {
  std::vector<int> prices(one);
  printf("%d\n", prices[one + 3]);
}

BUG read_discount(int one) {
  std::optional<int> discount;
  if (one > 1) discount = one;
  printf("%d\n", *discount);
}

BUG copy_name(int one) {
  char name[8];
  memcpy(name, "a name that is far too long", 20 + one);
  puts(name);
}

BUG look_up_route(int one) { printf("%d\n", std::map<int, int>().at(one)); }

BUG forget_worker(int) {
  std::thread worker([] {});
}

BUG make_spool(int) {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  seccomp_rule_add(filter, SCMP_ACT_KILL_PROCESS, SCMP_SYS(mkdirat), 0);
  printf("forbidding %s\n", seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, SCMP_SYS(mkdirat)));
  printf("%d\n", seccomp_load(filter) || mkdirat(-1, "spool", 0700));
}

int main(int argc, char **argv) {
  return run(argc, argv,
             {ACTION(index_prices), ACTION(read_discount), ACTION(copy_name), ACTION(look_up_route),
              ACTION(forget_worker), ACTION(make_spool)});
}

// modern BUG: dies under functions whose mangled names have constraints and the like, or in a check
// of a hardened library.
#include <algorithm>
#include <concepts>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#define NOINLINE __attribute__((noinline))

volatile int sink;
int *volatile nowhere;

template <auto kValue>
NOINLINE void store() {
  *nowhere = kValue;
}

template <std::integral Number>
NOINLINE bool precedes(Number a, Number b) requires(sizeof(Number) > 1) {
  store<3>();
  return a < b;
}

struct Sorter {
  NOINLINE explicit Sorter(std::vector<int> numbers) {
    std::function<void()> sort = [&] {
      std::ranges::sort(numbers,
                        []<std::integral Number>(Number a, Number b) { return precedes(a, b); });
    };
    sort();
  }
};

NOINLINE int pick(const std::vector<int> &numbers, int index) { return numbers[index]; }

int main(int argc, char **argv) {
  std::string_view bug = argv[argc - 1];
  if (bug == "names") std::make_shared<Sorter>(std::vector{2, 1});
  if (bug == "index") sink = pick({1}, argc);
  return sink;
}

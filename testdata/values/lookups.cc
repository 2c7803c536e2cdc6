// Names that only C++'s rules find: overloads, hidden members, and the rest of a namespace.
// It is compiled twice, once with -DOTHER_UNIT.
#ifdef OTHER_UNIT
namespace app {
enum Order { FIRST = 7 };
struct Ledger {
  long totals[5];
  Order order;
} ledger;
}  // namespace app
#else
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <stack>
#include <string>
#include <vector>

namespace app {
struct Base {
  int id = 1, tag = 5;
  int get() const { return 99; }
};
struct Extra {
  int tag = 6;
};
struct Derived : Base, Extra {
  int id = 2;
  static int make(int);
  int operator()(int step) { return id + step; }
  int run(int *target) const;
};
int scale(int number) { return 2 * number; }
int scale(const char *text, double factor) { return *text * factor; }
int Derived::run(int *target) const { return *target + get(); }
}  // namespace app

struct Shape {
  virtual void draw() {}
  virtual void move() {}
};
void (Shape::*action)() = &Shape::move;
struct Circle : Shape {
  void move() override {}
  virtual void roll() {}
} circle;
Shape *shape = &circle;

template <class Number>
Number twice(Number number) {
  return 2 * number;
}
int doubled = twice(1) + twice(1L);

app::Derived derived, *to_derived = &derived;
int app::Extra::*of_base = &app::Extra::tag, app::Extra::*of_nothing;
int app::Derived::*member = &app::Derived::id;
int (app::Derived::*method)(int *) const = &app::Derived::run;
std::unique_ptr<app::Base> owner(new app::Base);
std::unique_ptr<std::string> title(new std::string("hello"));
std::vector<short> numbers{4, -5}, nothing;
std::vector<short> *to_numbers = &numbers;
std::list<int> chain{1, 2, 3};
std::map<int, int> squares{{2, 4}, {3, 9}};
std::stack<int> pile({1, 2, 3});
std::priority_queue<int> urgent(chain.begin(), chain.end());
std::optional<int> some = 1, none;
const char *word = "w\033rd";
double ratio = -2.75;
thread_local int own_count = 3;

int main() {
  int attempts = app::scale(own_count) + app::scale("", 1);
  return derived.run(nullptr) + derived(attempts);
}
#endif

// C++ names: namespaces, templates, operators, lambdas and virtual calls.
#include <functional>
#include <string>

#define NOINLINE __attribute__((noinline))

volatile int sink;
int *volatile nowhere;

namespace shop {
namespace {

NOINLINE void charge(int cents) {
  *nowhere = cents;
  sink++;
}

}  // namespace

template <typename Amount>
struct Basket {
  __attribute__((always_inline)) void pay(Amount amount) {
    charge(static_cast<int>(amount));
    sink++;
  }
  NOINLINE bool operator<(const Basket &) {
    pay(sink);
    return sink > 0;
  }
};

struct Step {
  virtual ~Step() = default;
  virtual std::string run() = 0;
};

struct Checkout : Step {
  NOINLINE std::string run() override {
    Basket<double> basket;
    return basket < basket ? "paid" : "declined";
  }
};

NOINLINE void retry(const std::function<void()> &action) {
  action();
  sink++;
}

}  // namespace shop

int main() {
  shop::Step *volatile step = new shop::Checkout;
  shop::retry([&] { sink = static_cast<int>(step->run().size()); });
  return sink;
}

// Inheritance, dynamic types, references, and the scopes that C++ names live in.
#include <memory>
#include <typeindex>

#include "expect.h"

namespace zoo {

struct Named {
  virtual ~Named() = default;
  int id = 1;
};

struct Swimmer : virtual Named {
  int depth = 20;
  int speed = 3;
};

struct Flyer : virtual Named {
  virtual int altitude() const { return height; }
  int height = 300;
  int speed = 40;
};

struct Duck : Swimmer, Flyer {
  int id = 99;
  int quacks = 7;
  static int population;
  static constexpr int kLegs = 2;
  enum class Mood { Calm, Cross } mood = Mood::Cross;
};

int Duck::population = 12;

template <typename T, unsigned long N>
struct Flock : Named {
  T members[N] = {4, 5};
};

namespace {
struct Secretive : Named {
  int hidden = 64;
};
KEPT int feedings = 6;
}  // namespace

inline namespace v2 {
int version = 2;
}

namespace gate {
int visitors = 500;
}

int &tickets() {
  static int sold = 30;
  return sold;
}

struct Keeper {
  int keys = 9;
  int &rota;

  NOINLINE void patrol(const Flyer &flyer, Named *named, int &&temporary) {
    EXPECT_INT(keys);
    EXPECT_INT(rota);
    EXPECT_INT(this->keys + temporary);
    EXPECT_INT(flyer.height);
    EXPECT_INT(flyer.id);
    EXPECT_INT(named->id);
    EXPECT_INT(feedings);
    EXPECT_INT(gate::visitors);
    EXPECT_TEXT("flyer.quacks", "7");
    EXPECT_TEXT("typename(flyer)", "zoo::Duck");
    CRASH();
    ESCAPE(flyer);
    ESCAPE(*named);
    ESCAPE(temporary);
    ESCAPE(*this);
  }
};

}  // namespace zoo

using namespace zoo::gate;

zoo::Duck duck;
zoo::Flyer *flyer = &duck;
zoo::Named *named = &duck;
std::unique_ptr<zoo::Named> flock, secretive, local;
std::type_index kind = typeid(zoo::Flock<long, 2>);
int zoo::Duck::*field = &zoo::Duck::quacks;

int main() {
  struct Local : zoo::Named {
    int own = 5;
  };
  flock = std::make_unique<zoo::Flock<long, 2>>();
  secretive = std::make_unique<zoo::Secretive>();
  local = std::make_unique<Local>();
  zoo::tickets() += 3;
  ESCAPE(zoo::feedings);
  EXPECT_INT(duck.id);
  EXPECT_INT(duck.depth);
  EXPECT_INT(duck.population);
  EXPECT_INT(flyer->id);
  EXPECT_INT(flyer->speed);
  EXPECT_INT(((zoo::Swimmer *)&duck)->speed);
  EXPECT_INT(((zoo::Duck *)flyer)->quacks);
  EXPECT_INT(zoo::Duck::population);
  EXPECT_INT(zoo::Duck::kLegs);
  EXPECT_INT(zoo::feedings);
  EXPECT_INT(zoo::version);
  EXPECT_INT(zoo::v2::version);
  EXPECT_INT(visitors);
  EXPECT_BOOL(duck.mood == zoo::Duck::Mood::Cross);
  EXPECT_AS("flyer", "(zoo::Duck *) %p", static_cast<void *>(&duck));
  EXPECT_AS("named", "(zoo::Duck *) %p", static_cast<void *>(&duck));
  EXPECT_AS("(long)(zoo::Flyer *)&duck", "%ld", reinterpret_cast<long>(flyer));
  EXPECT_AS("zoo::tickets::sold", "%d", zoo::tickets());
  EXPECT_AS("'zoo::tickets()::sold'", "%d", zoo::tickets());
  EXPECT_TEXT("'zoo::(anonymous namespace)::feedings'", "6");
  EXPECT_TEXT("named->quacks", "7");
  EXPECT_TEXT("duck.mood", "Cross");
  EXPECT_TEXT("*flock", "zoo::Flock<long, 2ul> {<Named> = {id = 1}, members = {4, 5}}");
  EXPECT_TEXT("secretive->hidden", "64");
  EXPECT_TEXT("local->own", "5");
  EXPECT_TEXT("kind", "zoo::Flock<long, 2ul>");
  int rota = 8;
  zoo::Keeper keeper{9, rota};
  keeper.patrol(duck, named, 11);
}

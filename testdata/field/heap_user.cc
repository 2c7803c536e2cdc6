// Everyday mistakes with the heap, through the standard library.
#include <sys/resource.h>

#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "action.h"

struct Account {
  std::string owner;
  std::unique_ptr<std::vector<long>> entries = std::make_unique<std::vector<long>>(3);
};

struct Quote {
  virtual ~Quote() = default;
  double prices[12] = {};
};

static volatile long sink;
static volatile size_t label_length = 48;

BUG expire_sessions(int /*one*/) {
  std::list<long> sessions{1, 2, 3, 4};
  for (auto each = sessions.begin(); each != sessions.end(); ++each)
    if (*each % 2 == sink) sessions.erase(each);
}

__attribute__((noinline)) void add_entry(Account &account) { account.entries->push_back(1); }

BUG book_after_growth(int /*one*/) {
  std::vector<Account> accounts(2);
  Account &first = accounts[sink];
  accounts.resize(100);
  add_entry(first);
}

__attribute__((noinline)) void drop_labels(char *first, char *second) {
  delete[] second;
  delete[] first;
  sink = 0;
}

BUG relabel(int /*one*/) {
  char *first = new char[24];
  char *second = new char[24];
  if (getenv("TWICE"))
    drop_labels(first, first);
  else
    memset(first, 'x', label_length);
  drop_labels(first, second);
  sink = 1;
}

BUG collect_quotes(int /*one*/) {
  const rlimit limit = {80 << 20, 80 << 20};
  setrlimit(RLIMIT_AS, &limit);
  std::map<long, std::unique_ptr<Quote>> quotes;
  for (long i = 0;; i++) quotes[i] = std::make_unique<Quote>();
}

int main(int argc, char **argv) {
  return run(argc, argv,
             {ACTION(expire_sessions), ACTION(book_after_growth), ACTION(relabel),
              ACTION(collect_quotes)});
}

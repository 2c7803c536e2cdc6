// Every standard container, with elements of awkward sizes and alignments.
#include <array>
#include <atomic>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <set>
#include <span>
#include <stack>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include "expect.h"

struct alignas(32) Wide {
  int n;
};

struct Job {
  int id;
  std::string owner;
};

struct ByRemainder {
  int divisor = 10;
  bool operator()(int a, int b) const { return a % divisor < b % divisor; }
};

std::string brief = "short", lengthy(40, 'x'), blank, with_nul("a\0b", 3);
std::wstring wide_text = L"größe";
std::u16string utf16 = u"a\U0001F600";
std::string_view view = std::string_view("peephole").substr(4);
std::vector<int> numbers = {3, 1, 4}, none, many;
std::vector<std::string> words = {"to", "be"};
std::vector<std::vector<short>> rows = {{1}, {}, {2, 3}};
std::vector<bool> bits(70);
std::array<int, 3> triple = {7, 8, 9};
std::array<int, 0> no_room;
std::span<int> window = std::span(triple).subspan(1);
std::span<int, 3> fixed_window = triple;
std::deque<long> line;
std::stack<int> pile;
std::queue<int> waiting;
std::priority_queue<int> urgent;
std::list<int> chained = {5, 6, 7}, no_links;
std::list<Wide> aligned = {{1}, {2}};
std::forward_list<short> forward = {9, 8};
std::set<int> distinct = {4, 2, 8, 6};
std::set<char> letters = {'b', 'a'};
std::set<int, ByRemainder> remainders = {19, 21};
std::multiset<int> repeated = {2, 1, 2};
std::map<std::string, int> ages = {{"cy", 3}, {"al", 1}, {"bo", 2}};
std::map<char, Wide> by_letter = {{'k', {5}}};
std::map<int, int> squares, no_entries;
std::multimap<int, double> readings = {{1, 0.5}, {1, 1.5}};
std::unordered_map<std::string, Job> jobs = {{"build", {1, "ann"}}, {"test", {2, "ben"}}};
std::unordered_set<int> hashed = {10, 20, 30};
std::unordered_multiset<long> hashed_twice = {5, 5};
std::unordered_multimap<int, short> hashed_pairs = {{3, 4}};
std::pair<int, std::string> couple = {1, "one"};
std::tuple<char, double, std::tuple<int, int>> mixed = {'c', 2.5, {3, 4}};
std::optional<int> some = 12, nothing;
std::optional<std::string> maybe_text = "here";
std::variant<int, std::string, Job> first_kind = 5, last_kind = Job{3, "cat"};
std::atomic<int> counter = 77;
std::atomic<bool> done = true;
std::atomic<Job *> current;
std::unique_ptr<Job> owned(new Job{4, "dee"}), unowned;
std::unique_ptr<int[]> owned_array(new int[2]{6, 7});
std::unique_ptr<int, void (*)(int *)> with_deleter(new int(8), [](int *n) { delete n; });
std::shared_ptr<Job> shared = std::make_shared<Job>(Job{5, "eve"});
std::weak_ptr<Job> watcher = shared, expired = std::make_shared<Job>();

std::list<int> ring = {1, 2, 3, 4};
std::forward_list<long> loop = {1, 2, 3};
std::set<long> tangled = {1, 2, 3};
std::vector<int> backwards = {1, 2};
std::string wild(40, 'w');

static void fill() {
  bits[1] = bits[69] = true;
  for (int i = 0; i < 5000; i++) many.push_back(i);
  for (int i = 0; i < 1500; i++) line.push_back(i);
  for (int i = 1; i < 700; i++) line.push_front(-i);
  for (int i = 0; i < 900; i++) squares[i * 7919 % 900] = i;
  for (int n : {1, 3, 2}) pile.push(n), waiting.push(n), urgent.push(n);
  current = owned.get();
}

// In both libraries a list's links come just before its element, and a tree's among the 4 words.
static void damage() {
  auto words_before = [](const void *element, int count) {
    return static_cast<void **>(const_cast<void *>(element)) - count;
  };
  void **third = words_before(&*std::next(ring.begin(), 2), 2);
  third[0] = third[1] = words_before(&ring.front(), 2);
  *words_before(&*std::next(loop.begin(), 2), 1) = words_before(&loop.front(), 1);
  void **leaf = words_before(&*tangled.begin(), 4);
  leaf[0] = leaf[1] = leaf[2] = leaf[3] = leaf;
  auto *ends = reinterpret_cast<void **>(&backwards);
  while (*ends != backwards.data()) ends++;
  std::swap(ends[0], ends[1]);
  for (size_t i = 0; i < sizeof wild / sizeof(long); i++)
    reinterpret_cast<long *>(&wild)[i] = 0x7001;
}

static void expect_sequences() {
  EXPECT_STRING(brief);
  EXPECT_STRING(lengthy);
  EXPECT_STRING(blank);
  EXPECT_STRING(words[1]);
  EXPECT_TEXT("with_nul", "\"a\\x00b\"");
  EXPECT_TEXT("wide_text", "\"größe\"");
  EXPECT_TEXT("utf16", "\"a\U0001F600\"");
  EXPECT_TEXT("view", "\"hole\"");
  EXPECT_TEXT("numbers", "{3, 1, 4}");
  EXPECT_TEXT("none", "{}");
  EXPECT_TEXT("rows", "{{1}, {}, {2, 3}}");
  EXPECT_TEXT("triple", "{7, 8, 9}");
  EXPECT_TEXT("no_room", "{}");
  EXPECT_TEXT("window", "{8, 9}");
  EXPECT_TEXT("fixed_window", "{7, 8, 9}");
  EXPECT_TEXT("pile", "{1, 3, 2}");
  EXPECT_TEXT("waiting", "{1, 3, 2}");
  EXPECT_AS("urgent[0]", "%d", urgent.top());
  EXPECT_TEXT("chained", "{5, 6, 7}");
  EXPECT_TEXT("no_links", "{}");
  EXPECT_TEXT("aligned", "{{n = 1}, {n = 2}}");
  EXPECT_TEXT("forward", "{9, 8}");
  EXPECT_TEXT("size(forward)", "2");
  EXPECT_INT(chained.size());
  EXPECT_INT(lengthy.size());
  EXPECT_INT(many[4999]);
  EXPECT_INT(bits.size());
  EXPECT_BOOL(bits[68]);
  EXPECT_BOOL(bits[69]);
  EXPECT_INT(line.size());
  EXPECT_INT(line[0]);
  EXPECT_INT(line[1234]);
  EXPECT_INT(line[line.size() - 1]);
}

static void expect_the_rest() {
  EXPECT_TEXT("distinct", "{2, 4, 6, 8}");
  EXPECT_TEXT("letters", "{97 'a', 98 'b'}");
  EXPECT_TEXT("remainders", "{21, 19}");
  EXPECT_TEXT("repeated", "{1, 2, 2}");
  EXPECT_TEXT("ages", "{[\"al\"] = 1, [\"bo\"] = 2, [\"cy\"] = 3}");
  EXPECT_TEXT("no_entries", "{}");
  EXPECT_TEXT("readings", "{[1] = 0.5, [1] = 1.5}");
  EXPECT_INT(by_letter['k'].n);
  EXPECT_INT(squares[899]);
  EXPECT_INT(ages["bo"]);
  EXPECT_STRING(jobs["test"].owner);
  EXPECT_AS("hashed[2]", "%d", *std::next(hashed.begin(), 2));
  EXPECT_TEXT("hashed_twice", "{5, 5}");
  EXPECT_TEXT("hashed_pairs", "{[3] = 4}");
  EXPECT_TEXT("couple", "(1, \"one\")");
  EXPECT_STRING(couple.second);
  EXPECT_TEXT("mixed", "(99 'c', 2.5, (3, 4))");
  EXPECT_INT(*some);
  EXPECT_TEXT("nothing", "empty");
  EXPECT_TEXT("maybe_text", "\"here\"");
  EXPECT_TEXT("first_kind", "5");
  EXPECT_TEXT("last_kind", "{id = 3, owner = \"cat\"}");
  EXPECT_INT(counter + 1);
  EXPECT_BOOL(done);
  EXPECT_TEXT("current->id", "4");
  EXPECT_STRING(owned->owner);
  EXPECT_TEXT("unowned", "0x0");
  EXPECT_INT(owned_array[1]);
  EXPECT_INT(*with_deleter);
  EXPECT_INT((*shared).id);
  EXPECT_AS("shared", "%p -> {id = 5, owner = \"eve\"}", static_cast<void *>(shared.get()));
  EXPECT_TEXT("watcher->id", "5");
  EXPECT_TEXT("expired", "expired");
  EXPECT_TEXT("expired->id", "<empty>");
}

int main() {
  fill();
  expect_sequences();
  expect_the_rest();
  damage();
  EXPECT_TEXT("ring", "{1, 2, <corrupt>}");
  EXPECT_TEXT("loop", "{1, 2, 3, <corrupt>}");
  EXPECT_TEXT("tangled", "<corrupt>");
  EXPECT_TEXT("backwards", "<corrupt>");
  EXPECT_TEXT("wild", "<corrupt>");
  CRASH();
}

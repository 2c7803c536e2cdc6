// A heap with one of everything, in a core that is small enough to fuzz.
#include <malloc.h>

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

struct Shape {
  virtual ~Shape() = default;
};

int main() {
  mallopt(M_TOP_PAD, 0);
  mallopt(M_MMAP_THRESHOLD, 8192);
  void *volatile blocks[100];
  for (int i = 0; i < 100; i++) blocks[i] = memalign(16 << i % 3, i < 97 ? 24 << i % 4 * 2 : 20000);
  std::map<int, std::string> map;
  std::unordered_map<int, std::shared_ptr<Shape>> table;
  std::list<std::vector<Shape>> list;
  std::deque<int> deque(300);
  for (int i = 0; i < 20; i++) {
    map[i].resize(30);
    table[i] = std::make_shared<Shape>();
    list.emplace_back(i);
  }
  for (int i = 0; i < 97; i++)
    if (i % 3) free(blocks[i]);
  __builtin_trap();
}

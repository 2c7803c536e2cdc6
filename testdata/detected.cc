// One symbol of each shape that a profile's `detect` can name.
#include <cstdlib>
#include <vector>

int plain_flag = 1;

namespace outer {
static int internal = 2;

template <class T>
struct Box {
  static int count;
};
template <class T>
int Box<T>::count = 3;
}  // namespace outer

namespace {
int unnamed = 4;
}

int main() {
  std::vector<int> all;
  all.push_back(plain_flag + outer::internal + outer::Box<char>::count + unnamed);
  std::abort();
}

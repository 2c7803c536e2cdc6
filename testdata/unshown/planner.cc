// A library with many constants, whose state is thread-local.
namespace planner {

struct Plan {
  virtual ~Plan() = default;
};

thread_local Plan *current;
const char table[5 << 20] = {1};

}  // namespace planner

extern "C" __attribute__((visibility("default"))) int plan(int index) {
  planner::current = new planner::Plan;
  return planner::table[index];
}

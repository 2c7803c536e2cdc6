// The small framework that docs/profile-tutorial.md describes: handlers pass a job along a chain.
#include <memory>
#include <string>
#include <vector>

unsigned JQ_DEBUG = 5;

namespace jq {

struct Job {
  virtual ~Job() = default;
  int id_ = 0;
};

struct Resize : Job {};

struct Context {
  std::string name_, script_;
  int line_, column_;
};

thread_local std::vector<Context> context_stack;

struct Handler {
  virtual ~Handler() = default;
  virtual void handle(Job &job) = 0;
  std::unique_ptr<Handler> next_;
};

struct Retry : Handler {
  void handle(Job &job) override { next_->handle(job); }
};

struct Worker : Handler {
  void handle(Job &job) override { next_->handle(job); }
};

struct Scheduler {
  void handle(Job &job) { first_->handle(job); }
  void run() {
    context_stack.push_back({"nightly", "jobs.txt", 1, 0});
    context_stack.push_back({"thumbnails", "jobs.txt", 2, 2});
    Resize job;
    job.id_ = 7;
    handle(job);
  }
  std::unique_ptr<Handler> first_;
};

}  // namespace jq

int main() {
  jq::Scheduler scheduler{std::make_unique<jq::Retry>()};
  scheduler.first_->next_ = std::make_unique<jq::Worker>();
  scheduler.run();
}

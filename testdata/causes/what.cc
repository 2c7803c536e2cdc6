// what CLASS SECRET: dies of an exception that holds the secret, and prints what its what() gives.
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <future>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <thread>

struct Denied : std::exception {
  std::string password;
  explicit Denied(const char *tried) : password(tried) {}
  const char *what() const noexcept override { return strerror(EACCES); }
};

struct Http : std::exception {
  int status;
  std::string body;
  Http(int code, const char *text) : status(code), body(text) {}
  const char *what() const noexcept override {
    return status == 401 ? "unauthorized" : status >= 500 ? "server error" : "request failed";
  }
};

struct Overriding : std::runtime_error {
  using std::runtime_error::runtime_error;
  const char *what() const noexcept override { return getenv("UNSET") ? "one" : "other"; }
};

struct TwoStrings : std::exception {
  std::string query, reason = "no";
  explicit TwoStrings(const char *text) : query(text) {}
  const char *what() const noexcept override { return reason.c_str(); }
};

struct Wrapping : std::exception {
  std::string input;
  std::shared_ptr<std::runtime_error> inner = std::make_shared<std::runtime_error>("inner reason");
  explicit Wrapping(const char *text) : input(text) {}
  const char *what() const noexcept override { return inner ? inner->what() : "empty"; }
};

struct Tag {
  virtual ~Tag() = default;
};

struct Shared : virtual Tag, virtual std::exception {
  const char *what() const noexcept override { return "through a virtual base"; }
};

template <class Error>
void die(const Error &error) {
  puts(error.what());
  fflush(stdout);
  throw error;
}

int main(int, char **argv) {
  std::string name = argv[1];
  const char *secret = argv[2];
  if (name == "denied") die(Denied(secret));
  if (name == "401" || name == "404" || name == "503") die(Http(atoi(argv[1]), secret));
  if (name == "overriding") die(Overriding(secret));
  if (name == "two") die(TwoStrings(secret));
  if (name == "wrapping") die(Wrapping(secret));
  if (name == "memory") die(std::bad_alloc());
  if (name == "future") die(std::future_error(std::future_errc::no_state));
  if (name == "files")
    die(std::filesystem::filesystem_error("cannot copy",
                                          std::make_error_code(std::errc::io_error)));
  if (name == "shared") die(Shared());
  try {
    if (name == "stream") std::ifstream("").exceptions(std::ios::failbit);
    throw std::runtime_error(secret);
  } catch (const std::ios::failure &error) {
    puts(error.what());
    fflush(stdout);
    throw;
  } catch (const std::exception &) {
    if (name == "unjoined") std::thread([] {});
    abort();
  }
}

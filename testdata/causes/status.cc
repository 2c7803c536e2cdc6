// Asks a failed status for its value. The handler leaves the exception's text unbuilt.
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "absl/status/statusor.h"

int main(int, char **argv) {
  absl::StatusOr<int> user = absl::NotFoundError(argv[1]);
  dprintf(1, "%s\n", user.status().ToString().c_str());
  std::set_terminate(std::abort);
  return user.value();
}

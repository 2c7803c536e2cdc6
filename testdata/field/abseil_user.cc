// Failures that Abseil reports. Its logging is newer than Debian 12's release of it.
#include <absl/status/statusor.h>

#include "action.h"

BUG find_user(int) {
  absl::StatusOr<int> user = absl::NotFoundError("no user called ada");
  printf("%d\n", user.value());
}

#if __has_include(<absl/log/check.h>)
#include <absl/log/check.h>
#include <absl/log/log.h>

BUG check_quota(int one) { CHECK_GT(one, 10) << "the quota is used up"; }

BUG check_commit(int) { CHECK_OK(absl::DataLossError("torn page")); }

BUG pick_backend(int one) { LOG(FATAL) << "backend " << one << " is unknown"; }

int main(int argc, char **argv) {
  return run(argc, argv,
             {ACTION(find_user), ACTION(check_quota), ACTION(check_commit), ACTION(pick_backend)});
}
#else
int main(int argc, char **argv) { return run(argc, argv, {ACTION(find_user)}); }
#endif

// Failures that GLib reports.
#include <glib.h>

#include "action.h"

BUG check_queue(int one) {
  g_assert(one < 2);
  g_assert(one == 0);
}

BUG compare_sizes(int one) { g_assert_cmpint(one, >, 4096); }

BUG load_settings(int one) {
  g_warning("the old settings are ignored");
  g_error("no settings for profile %d", one);
}

BUG allocate_frame(int one) { puts(static_cast<char *>(g_malloc(gsize(one) << 60))); }

BUG read_after_warning(int one) {
  g_critical("the cache is cold");
  printf("%u\n", static_cast<GArray *>(g_dataset_get_data(&one, "rows"))->len);
}

int main(int argc, char **argv) {
  return run(argc, argv,
             {ACTION(check_queue), ACTION(compare_sizes), ACTION(load_settings),
              ACTION(allocate_frame), ACTION(read_after_warning)});
}

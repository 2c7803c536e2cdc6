/* What is wrong with the core file itself. */
#include "builder.h"
#include "coreinspect/base/text.h"

void warn_about_core(Builder *builder) {
  const Core *core = builder->process->core;
  const char *advice =
      core->is_unchecked
          ? "its compressed stream is cut before the checksum, so what survives is unchecked"
          : "check `ulimit -c` and the free disk space where it was written";
  if (core->size >= core->expected_size) {
    if (core->is_unchecked)
      builder_warn(builder, "core-truncated", "the core has its full size, but %s", advice);
    return;
  }
  g_autofree char *missing = text_size(core->expected_size - core->size);
  g_autofree char *whole = text_size(core->expected_size);
  builder_warn(builder, "core-truncated", "the core is truncated: %s of %s are missing; %s",
               missing, whole, advice);
}

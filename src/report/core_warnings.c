/* What is wrong with the core file itself. */
#include "builder.h"
#include "coreinspect/base/text.h"

void warn_about_core(Builder *builder) {
  const Core *core = builder->process->core;
  if (core->size >= core->expected_size) return;
  g_autofree char *missing = text_size(core->expected_size - core->size);
  g_autofree char *whole = text_size(core->expected_size);
  builder_warn(builder, "core-truncated",
               "the core is truncated: %s of %s are missing; check `ulimit -c` and the free disk "
               "space where it was written",
               missing, whole);
}

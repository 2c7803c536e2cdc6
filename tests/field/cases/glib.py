from compiled import CLANG, GCC, STRIPPED, in_function, program
from truth import case, names, says

PLACE = r"ERROR:(\S+):(\d+):"


def glib(function):
    return program("glib_user", "$(pkg-config --cflags --libs glib-2.0)", function)


case("glib-assert", [GCC, CLANG, STRIPPED], glib("check_queue"), "assertion",
     says(r"assertion failed: \((.*)\)") & in_function("check_queue"), vague="abort", place=PLACE)
case("glib-compare", GCC, glib("compare_sizes"), "assertion",
     says(r"assertion failed \((.*?)\)") & names("compare_sizes"), vague="abort", place=PLACE)
case("glib-error", [GCC, STRIPPED], glib("load_settings"), "abort trap",
     says(r"ERROR \*\*: \S+ (.*)") & in_function("load_settings"),
     vague="illegal-instruction", stale=r"WARNING \*\*: \S+ (.*)")
case("glib-no-memory", GCC, glib("allocate_frame"), "abort trap out-of-memory",
     says(r"(failed to allocate \d+ bytes)") & names("allocate_frame"), vague="illegal-instruction")
case("glib-fault-after-warning", GCC, glib("read_after_warning"), "null-dereference",
     names("read_after_warning"), stale=r"CRITICAL \*\*: \S+ (.*)")

from compiled import CLANG, GCC, STRIPPED, in_function, program
from heaps import declined
from stage import crash_untraced
from truth import case, says

OPTIONS = "abort_on_error=1:halt_on_error=1:disable_coredump=0"


def found(bug, builds, sanitizer, function, words, **more):
    environment = " ".join(f"{tool}SAN_OPTIONS={OPTIONS}" for tool in ("A", "UB", "T", "M"))
    # Old runtimes cannot start when the kernel randomizes many bits of an address.
    provoke = program("sanitized", f"-fsanitize={sanitizer}", function, f"{environment} setarch -R",
                      crash_untraced)
    case(bug, builds, provoke, "sanitizer", says(words) & in_function(function), vague="abort", **more)


ASAN = r"SUMMARY: AddressSanitizer: (\S+)"
UBSAN_PLACE = r"(\S+):(\d+):\d+: runtime error"
found("asan-use-after-free", [GCC, CLANG, STRIPPED], "address", "read_closed_session", ASAN,
      heap=declined("AddressSanitizer"))
found("asan-overflow", [GCC, CLANG], "address", "fill_past_end", ASAN)
found("asan-double-free", GCC, "address", "release_twice", ASAN)
found("ubsan-overflow", [GCC, CLANG], "undefined", "add_to_balance",
      r"runtime error: (signed integer overflow)", place=UBSAN_PLACE)
found("ubsan-shift", STRIPPED, "undefined", "make_mask", r"runtime error: (shift exponent \d+)",
      place=UBSAN_PLACE)
found("tsan-race", [GCC, CLANG], "thread", "reset_visits", r"WARNING: ThreadSanitizer: (data race)",
      heap=declined("ThreadSanitizer"))
found("msan-unset", CLANG, "memory", "branch_on_unset", r"WARNING: MemorySanitizer: (\S+)")

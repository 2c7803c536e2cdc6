from compiled import CLANG, GCC, STRIPPED, in_function, program
from stage import crash, crash_untraced
from truth import case, names, says

LIBSTDCXX = "-D_GLIBCXX_ASSERTIONS -D_FORTIFY_SOURCE=2"
LIBCXX = "-stdlib=libc++ -D_LIBCPP_DEBUG=0"


def hardened(function, flags=LIBSTDCXX, ending=crash):
    return program("hardened", f"{flags} -lseccomp", function, ending=ending)


FAILED = says(r"Assertion '(.*)' failed")
case("libstdc++-index", [GCC, CLANG, STRIPPED], hardened("index_prices"), "assertion",
     FAILED & in_function("index_prices"), vague="abort")
case("libc++-optional", CLANG, hardened("read_discount", LIBCXX), "assertion",
     says(r"(optional operator\* called on a disengaged value)") & names("read_discount"),
     vague="abort")
case("fortify-copy", [GCC, STRIPPED], hardened("copy_name"), "abort stack-corruption",
     says(r"\*\*\* (.*) \*\*\*") & in_function("copy_name"))
case("uncaught-out-of-range", [GCC, CLANG], hardened("look_up_route"), "uncaught-exception",
     says(r"what\(\): +(.*)") & names("look_up_route"), vague="abort terminate")
case("thread-not-joined", [GCC, CLANG], hardened("forget_worker"), "terminate",
     names("forget_worker"), vague="abort", logged="terminate called without an active exception")
case("seccomp-kill", [GCC, STRIPPED], hardened("make_spool", ending=crash_untraced),
     "forbidden-system-call", says(r"forbidding (\w+)") & in_function("make_spool"),
     vague="killed")

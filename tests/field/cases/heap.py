from compiled import CLANG, GCC, STRIPPED, in_function, program
from heaps import counted
from packages import Conda
from stage import crash
from truth import case, kind, names, omits, says

ALL = [GCC, CLANG, STRIPPED]
JEMALLOCS = [Conda("conda-jemalloc5.3", "libjemalloc=5.3.0", symbols=True),
             Conda("conda-jemalloc5.2", "jemalloc=5.2", symbols=True)]


def mistake(function, environment=""):
    return program("heap_user", "", function, environment)


case("list-erased-node", ALL, mistake("expire_sessions"), "use-after-free",
     in_function("expire_sessions"), vague="bad-address")
case("vector-moved-element", CLANG, mistake("book_after_growth"), "use-after-free",
     in_function("add_entry"), vague="null-dereference")
case("label-overrun", ALL, mistake("relabel"), "heap-corruption",
     in_function("drop_labels") & omits("by a double free"))
case("label-freed-twice", ALL, mistake("relabel", "TWICE=1"), "heap-corruption",
     in_function("drop_labels") & says("(double free)"))
case("quotes-fill-memory", ALL, mistake("collect_quotes"), "out-of-memory",
     in_function("collect_quotes") & kind("out-of-memory"))
case("jemalloc-freed-session", JEMALLOCS,
     program("jemalloc_user", "$ROOT/lib/libjemalloc.so.2 -Wl,-rpath,$ROOT/lib", "first_item"),
     "use-after-free", names("first_item"), vague="null-dereference",
     heap=counted("jemalloc", r"bytes in use: (\d+)", 0.0001,
                  r"objects: (?P<count>\d+) (?P<type>\w+)", r"lost: (?P<count>\d+) (?P<type>\w+)"))

"""Small programs from testdata/field, built against real libraries."""

from packages import System
from stage import crash
from truth import Clue, names

GCC = System("gcc", symbols=True)
CLANG = System("clang", symbols=True)
STRIPPED = System("stripped")
COMPILERS = {GCC: "g++ -g -O2", CLANG: "clang++ -gdwarf-4 -O1", STRIPPED: "g++ -s -O2"}


def program(source, flags, function, environment="", ending=crash):
    def provoke(stage):
        compiler = COMPILERS.get(stage.build, COMPILERS[GCC])
        stage.run(f"{compiler} -std=c++17 -pthread $SOURCES/{source}.cc -o $HERE/{source} {flags}")
        ending(f"{environment} $HERE/{source} {function}")(stage)

    return provoke


def in_function(function):
    """The line names the function, unless the program is stripped."""
    return Clue(lambda truth: names(function).expect(truth) if truth.symbols
                else ("any place", lambda line: True))

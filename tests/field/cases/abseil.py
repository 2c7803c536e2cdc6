from compiled import GCC, STRIPPED, in_function, program
from packages import Conda
from truth import case, names, says

CONDA = Conda("conda-abseil", "libabseil=20250127", symbols=True)
PLACE = r"^F\d+ .* (\S+):(\d+)\]"


def abseil(function):
    return program("abseil_user",
                   "-Wl,--as-needed,-rpath,$ROOT/lib $(PKG_CONFIG_PATH=$ROOT/lib/pkgconfig;"
                   " export PKG_CONFIG_PATH; pkg-config --cflags --libs absl_statusor"
                   " $(test $ROOT = /usr || echo absl_check absl_log))", function)


case("abseil-status-value", [GCC, STRIPPED], abseil("find_user"), "abort uncaught-exception",
     says(r"(NOT_FOUND: .*)") & in_function("find_user"))
case("abseil-check", [CONDA, CONDA], abseil("check_quota"), "assertion",
     says(r"Check failed: (.*?) \(") & names("check_quota"), vague="abort", place=PLACE)
case("abseil-check-ok", CONDA, abseil("check_commit"), "assertion",
     says(r"(DATA_LOSS: [\w ]+)") & names("check_commit"), vague="abort", place=PLACE)
case("abseil-fatal", CONDA, abseil("pick_backend"), "abort assertion",
     says(r"^F\d+ .*\] (.*)") & names("pick_backend"), place=PLACE)

from compiled import in_function
from packages import Conda, System
from stage import crash, snapshot
from truth import case, says

DEBIAN = System("debian-rust", symbols=True)
STRIPPED = System("debian-rust-stripped")
CONDA = Conda("conda-rust", "rust", symbols=True)


def rust(action, ending=crash):
    def provoke(stage):
        symbols = "-g" if stage.build.symbols else "-C strip=symbols"
        stage.run(f"rustc -O {symbols} -C panic=abort -C linker=/usr/bin/gcc $SOURCES/ledger.rs"
                  " -o $HERE/ledger")
        ending(f"$HERE/ledger {action}")(stage)

    return provoke


case("rust-no-memory", [DEBIAN, CONDA, STRIPPED], rust("reserve_table"), "out-of-memory",
     says(r"memory allocation of (\d+) bytes failed") & in_function("reserve_table"), vague="abort")
case("rust-unwrap", [DEBIAN, CONDA], rust("twelve"), "panic",
     says(r"(ParseIntError \{.*\})") & in_function("parse_amount"), vague="abort",
     place=r"(\S+\.rs):(\d+):\d+")
case("rust-locked-twice", [DEBIAN, CONDA], rust("post_entry", snapshot), "hang deadlock",
     in_function("audit|post_entry"), vague="snapshot")

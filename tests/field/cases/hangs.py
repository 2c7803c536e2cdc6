from compiled import GCC, program
from stage import snapshot
from truth import case, names


def stalled(function):
    return program("stalled", "-fopenmp -lsqlite3", function, "OMP_WAIT_POLICY=passive", snapshot)


case("sqlite-slow-function", [GCC, GCC], stalled("share_connection"), "hang",
     names("fetch_rate|wait_for_peer"), vague="snapshot")
case("sqlite-crossed-connections", [GCC, GCC], stalled("cross_connections"), "deadlock",
     names("ask_other_database|query"), vague="snapshot hang")
case("openmp-straggler", GCC, stalled("render_tiles"), "hang", names("load_tile|wait_for_peer"),
     vague="snapshot")
case("future-never-ready", GCC, stalled("await_index"), "hang",
     names("download_index|wait_for_peer"), vague="snapshot")

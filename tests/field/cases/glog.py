from compiled import CLANG, GCC, STRIPPED, in_function, program
from truth import case, names, says

PLACE = r"^F\d+ .* (\S+):(\d+)\]"
SURVIVED = r"^E\d+ .*\] (.*)"


def glog(function):
    return program("glog_user", "-lglog", function)


case("glog-check", [GCC, CLANG, STRIPPED], glog("check_replicas"), "assertion",
     says(r"Check failed: (.*?) \(") & in_function("check_replicas"), vague="abort", place=PLACE)
case("glog-fatal", [GCC, STRIPPED], glog("open_journal"), "abort assertion",
     says(r"^F\d+ .*\] (.*)") & in_function("open_journal"), place=PLACE, stale=SURVIVED)
case("glog-fault-in-worker", [GCC, CLANG], glog("start_compaction"), "null-dereference",
     names("compact_shard"), stale=SURVIVED, logged=r"\*\*\* SIGSEGV \(@0x4\)")

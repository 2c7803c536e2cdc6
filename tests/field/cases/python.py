from heaps import counted
from packages import Conda, System
from stage import crash, snapshot
from truth import case, faults_in, kind, names, says

DEBIAN = System("debian-python")
CONDA = Conda("conda-python", "python=3.12", symbols=True)


def python(function):
    return f"python3 -X faulthandler $SOURCES/failures.py {function}"


case("python-null-string", [DEBIAN, CONDA], crash(python("read_null")), "null-dereference",
     faults_in("_ctypes") | names("read_null"), logged="Fatal Python error: Segmentation fault")
case("python-shrunk-file", [DEBIAN, DEBIAN], crash(python("read_shrunk_file")), "file-mapping",
     faults_in("mmap") | names("read_shrunk_file"), logged="Fatal Python error: Bus error")
case("python-without-gil", [DEBIAN, DEBIAN], crash(python("call_without_gil")), "abort panic",
     says(r"Fatal Python error: \w+: (the function must be called with the GIL held)")
     | names("call_without_gil"))
case("python-gil-kept", DEBIAN, snapshot(python("sleep_with_gil")), "hang snapshot",
     names("sleep_with_gil"))
case("python-idle", DEBIAN, snapshot(python("idle_pool")), "snapshot", kind("snapshot"),
     heap=counted("glibc"))
case("python-full-heap", [DEBIAN, CONDA], crash("python3 $SOURCES/../allocators/census.py"), "abort",
     kind("abort"), heap=counted("glibc", objects=r"(?P<type>Order) (?P<count>\d+)",
                                 lost=r"(?P<type>Lost) (?P<count>\d+)"))

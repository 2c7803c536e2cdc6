from packages import Conda
from stage import crash
from truth import called_from, case, names, says

NEWEST = Conda("conda-jax0.10", "jax=0.10 jaxlib=0.10=cpu* python=3.12", symbols=True)
OLDER = Conda("conda-jax0.6", "jax=0.6 jaxlib=0.6=cpu* python=3.12", symbols=True)

# gdb would write out the 64 MB that malloc reserves for each thread.
SETTINGS = "OPENBLAS_NUM_THREADS=1 MALLOC_ARENA_MAX=1"


def jax(bug, builds, kinds, useful):
    command = f"{SETTINGS} python3 $SOURCES/jax_user.py {bug.replace('-', '_')}"
    case(f"jax-{bug}", builds, crash(command), kinds, useful, profile="jax")


jax("tracing", [NEWEST, OLDER], "null-dereference", called_from())
jax("after-tracing", [NEWEST, OLDER], "null-dereference", called_from())
jax("kernel", [NEWEST, OLDER], "bad-address", names(r"\w+_fusion") & called_from())
# The older release turns this status into a Python exception.
jax("status", NEWEST, "uncaught-exception", says(r"(overflow in static extent product)"))

from packages import Conda, Debian
from sections import names_operand
from stage import crash
from truth import called_from, case, omits, says

NEWEST = Conda("conda-torch2.14", "pytorch=2.14=cpu_mkl* python=3.13 numpy", symbols=True)
MIDDLE = Conda("conda-torch2.8", "pytorch=2.8=cpu_generic* python=3.12 numpy", symbols=True)
OLDEST = Conda("conda-torch2.3", "pytorch=2.3=cpu_generic* python=3.12 numpy", symbols=True)
DEBIAN = Debian("debian-torch", "python3-torch")
CONDA = [NEWEST, MIDDLE, OLDEST]
ALL = [*CONDA, DEBIAN]

# One thread keeps cores small. Inductor's libraries stay with the core.
SETTINGS = ("OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 CXX=g++ TMPDIR=$WORK"
            " TORCHINDUCTOR_CACHE_DIR=$HERE/torchinductor TORCHINDUCTOR_COMPILE_THREADS=1"
            " PYTHONPATH=$ROOT/usr/lib/python3/dist-packages")
INDUCTOR_HASH = r"c[a-z2-7]{30}"


def torch(bug, builds, arguments="", kinds="bad-address", useful=names_operand(), caller=called_from(), **more):
    command = f"{SETTINGS} python3 $SOURCES/torch_user.py {arguments or bug.replace('-', '_')}"
    case(f"pytorch-{bug}", builds, crash(command), kinds, useful & caller, profile="pytorch", **more)


torch("freed", ALL, kinds="null-dereference")
torch("worker", ALL)
torch("vmap", CONDA, most_lines=70)
torch("jvp", NEWEST)
torch("functionalize", NEWEST)
torch("modes", ALL)
torch("function-mode", NEWEST)
torch("meddling", NEWEST)
torch("autocast", [NEWEST, OLDEST])
torch("autocast-copy", NEWEST)
torch("no-grad", NEWEST)
torch("inference", NEWEST)
torch("compile", NEWEST, "compiled", useful=omits(INDUCTOR_HASH), caller=says(r"compiled: (.*)"))
torch("mm", NEWEST)
torch("module", CONDA)
torch("backward", CONDA)
torch("script", NEWEST)
torch("boxed", NEWEST)
torch("rank6", NEWEST)
torch("doubles", NEWEST)
torch("integers", NEWEST)
torch("swapped", NEWEST)
torch("in-place", NEWEST)
torch("interleaved", NEWEST)
torch("layer-norm", [NEWEST, OLDEST])
torch("error", [NEWEST, OLDEST], kinds="uncaught-exception", useful=says(r"what\(\): +(.*)"),
      logged="instance of 'c10::Error'")

# The size is not in the signature. The operator, the operand and the caller are.
torch("mul", NEWEST, "combine mul 3", variant="small", one_signature=True)
torch("mul", NEWEST, "combine mul 4000", variant="large", one_signature=True)
torch("other-operator", NEWEST, "combine div 3")
torch("first-operand", NEWEST, "either 0")
torch("second-operand", NEWEST, "either 1")
torch("other-caller", NEWEST)
torch("promoted-mul", NEWEST, "promote mul")
torch("promoted-div", NEWEST, "promote div")

# What has finished is still in memory, and must not be shown.
torch("after-vmap", NEWEST)
torch("after-inner-grad", [NEWEST, OLDEST])
torch("after-autocast", NEWEST)
torch("after-modes", NEWEST)
torch("after-training", NEWEST)

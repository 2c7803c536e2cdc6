"""Aborts, after printing expressions and what Python itself makes of each, with a tab between."""
# mypy: ignore-errors
import collections
import ctypes
import enum
import os
import random
import sys
import threading


class Base:
    shared = 7
    shadowed = 1


class Layer(Base):
    class Inner:
        pass

    def __init__(self, name, parent=None):
        self.name = name
        self.parent = parent
        self.shadowed = 2

    @property
    def computed(self):
        return 3

    def forward(self, depth):
        return self.child.forward(depth + 1) if hasattr(self, "child") else outer(5)()


class Slotted:
    __slots__ = ("left", "unset")


class Mixed(Slotted):
    pass


class Pair(tuple):
    pass


class Number(int):
    pass


class Colour(enum.IntEnum):
    RED = 4


class Local(threading.local):
    default = 9


Point = collections.namedtuple("Point", "x y")
rng = random.Random(1)
root = Layer("root")
root.child = leaf = Layer("leaf", root)
inner = Layer.Inner()
opened, replaced, reordered, crowded, shrunk = (Layer(str(i)) for i in range(5))
vars(opened)["late"] = 11
replaced.__dict__ = {"name": "other", 5: 6}
del reordered.name
reordered.name = "again"
vars(reordered)
del shrunk.parent
for i in range(300):
    setattr(crowded, f"a{i}", i)
crowded.__dict__["computed"] = 4
slotted, mixed, pair, number, error = Slotted(), Mixed(), Pair((1, 2, 3)), Number(-1 << 40), OSError()
slotted.left = mixed.left = 12
mixed.extra = pair.extra = number.extra = error.extra = 13
point = Point(1.5, "é€😀")
colour = Colour.RED
table = {"a": 1, 2: "two", None: 0, "é": [1, (2, 3)], 1.5: True}
large = {f"k{i}": i for i in range(70000)}
holes = {i: i * i for i in range(500)}
members = set(range(0, 3000, 7))
ordered = collections.OrderedDict((str(i), i) for i in range(40))
queue = collections.deque(range(200))
for _ in range(100):
    holes.pop(rng.randrange(500), None)
    members.discard(rng.randrange(3000))
    ordered.move_to_end(str(rng.randrange(40)), rng.random() < 0.5)
    queue.rotate(rng.randrange(9))
numbers, twin, empty, huge, top = [3, -4, 5], [3, -4, 5], [], 1 << 70, (1 << 64) - 1
local, unused = Local(), None
local.value = "main"
ring = Layer("ring")
ring.parent = ring
decoy = ctypes.create_string_buffer(b"\1" + 7 * b"\0" + id(numbers).to_bytes(8, "little"), 64)
doomed = [Layer("doomed") for _ in range(1000)]
hidden, long = "global", 10


def joined(items):
    return ",".join(map(str, items))


def work(ready):
    global unused
    unused = threading.local()
    local.value = "worker"
    unused.value = 1
    ready.set()
    threading.Event().wait()


def outer(captured):
    def crash(argument=8):
        hidden, cell = "local", 6
        (lambda: cell + argument)()
        unbound = ready = threading.Event()
        del unbound
        worker = threading.Thread(target=work, args=(ready,), daemon=True)
        worker.start()
        ready.wait()
        same = """hidden; cell; argument; captured; root.child.name; leaf.parent.name; root.shared
            root.shadowed; Layer.shared; Layer.__name__; opened.late; opened.name; replaced.name
            reordered.name; crowded.a299; crowded.name; slotted.left; mixed.left; mixed.extra
            pair.extra; pair[2]; number.extra; number + 1; error.extra; point.x * 3; point.y
            point[-1]; colour + 1; table["a"]; table[2]; table[None]; table["é"][1][0]; table[1.5]
            large["k69999"]; large['k5']; table['a']; numbers[1] * numbers[2]; queue[150]; ordered["7"]; top; local.value
            local.default; sys.version_info.minor; os.path.sep; worker._name; root.__class__.shared"""
        scope = {**globals(), **locals()}
        truths = {text.strip(): eval(text.strip(), scope) for text in same.replace("\n", ";").split(";")}
        truths.update({
            "join(map(holes, `{$it[0]}:{$it[1]}`), \",\")": joined(f"{k}:{v}" for k, v in holes.items()),
            "join(map(ordered, $it[0]), \",\")": joined(ordered),
            "join(members, \",\")": joined(members),
            "join(reverse(queue), \",\")": joined(reversed(queue)),
            "join(filter(numbers, $it > 0), \",\")": "3,5",
            "join(map(chain(leaf, $node.parent), $it.name), \",\")": "leaf,root",
            "join(frames(\"*forward\", `{self.name}{depth}`), \",\")": "root0,leaf1",
            "join(frames(\"<module>\", basename($file)), \",\")": "objects.py",
            "join(frames(\"*abort\", $function), \",\") != \"\"": "true",
            "size(frames(\"no such\", 1))": 0,
            "size(large)": len(large), "size(point.y)": 3, "last(large)[0]": "k69999",
            "first(queue)": queue[0], "last(numbers)": 5, "hex(numbers[0])": "0x3",
            "typename(root)": "Layer", "typename(queue)": "deque",
            "(void *)root": hex(id(root)), f"object({id(root)}).name": "root",
            "module(\"os.path\").sep": "/", "module(\"absent\") ?? 1": 1,
            "root.absent ?? table[\"absent\"] ?? shrunk.parent ?? slotted.unset ?? unbound ?? 1": 1,
            "crowded.computed ?? 1": 1, "replaced.parent ?? 1": 1,
            "unused.value": "<not allocated>", "huge + 1": "<unsupported>",
            "size(chain(ring, $node.parent))": "<corrupt>",
            f"object({ctypes.addressof(decoy)})": "<not recognised>",
            f"object({id(root) + 8})": "<not recognised>",
            f"object({id(doomed[500])})": "<not recognised>",
        })
        for text in ["leaf.parent == root", "numbers != twin", "root.parent == None", "!root.parent",
                     "!empty", "!!root", "root.name == \"root\"", "root.name < \"s\"", "colour == 4",
                     "root != 0", "root != \"root\"", "table[1.5] == 1", "is(root, \"Base\")",
                     "is(inner, \"__main__.Layer.Inner\")", "is(ordered, \"dict\")",
                     "is(worker, \"threading.*\")", "!is(root, \"other.Layer\")", "!is(Layer, \"Layer\")"]:
            truths[text] = "true"
        print(worker.native_id, file=sys.stderr)
        for text, truth in truths.items():
            print(f"`{{{text}}}`" if "`" not in text and not str(truth).startswith("<") else text,
                  truth, sep="\t", flush=True)
        del doomed[500]
        os.abort()
        return captured
    return crash


root.forward(0)

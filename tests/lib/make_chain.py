"""make_chain.py SEED EDIT: prints a C program in which step0 calls step1, and so on to a fault.

Every EDIT but 0 gives the same program after one change: functions moved, or one made longer.
"""
import random
import sys

COUNT = 6
base, edit = random.Random(int(sys.argv[1])), random.Random(f"{sys.argv[1]} {sys.argv[2]}")
names = [f"{kind}{n}" for kind in ("step", "idle") for n in range(COUNT)]
work = {name: base.randrange(3) for name in names}
base.shuffle(names)
if sys.argv[2] != "0":
    if edit.randrange(2):
        work[edit.choice(names)] += 1 + edit.randrange(3)
    else:
        a, b = edit.sample(range(len(names)), 2)
        names[a], names[b] = names[b], names[a]

print("int *volatile nowhere; volatile int sink;")
print("".join(f"int {name}(int);" for name in sorted(names)))
for name in names:
    number = int(name[4:])
    last = "*nowhere" if name == f"step{COUNT - 1}" else f"{name[:4]}{(number + 1) % COUNT}(n)"
    statements = f"sink += n * {number + 3};" * work[name]
    print(f"__attribute__((noinline)) int {name}(int n) {{ {statements} return {last} + sink; }}")

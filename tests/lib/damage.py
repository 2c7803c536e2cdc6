"""damage.py SEED FILE OUTPUT [SECTION]: a copy with a few dozen bytes changed where they matter."""
import random
import re
import subprocess
import sys

seed, path, output, *section = sys.argv[1:]
chance = random.Random(int(seed))
data = bytearray(open(path, "rb").read())
if section:
    listing = subprocess.check_output(["readelf", "-SW", path], text=True)
    start, size = (int(n, 16) for n in re.search(rf" {re.escape(section[0])} +\w+ +\w+ (\w+) (\w+)", listing).groups())
    places = range(start, start + size)
else:
    places = [at for at, byte in enumerate(data) if byte]
for _ in range(chance.choice([4, 40, 400])):
    data[chance.choice(places)] = chance.choice([0, 1, 0x7F, 0x80, 0xFF, chance.randrange(256)])
open(output, "wb").write(data)

"""find_secret.py SECRET FILE...: exits with 3 if any part of the secret is in a file, in any spelling."""
import re
import struct
import sys

secret = sys.argv[1].encode()


def spellings():
    for start in range(len(secret) - 2):
        for size in (4, 6, 8):
            part = secret[start : start + size]
            yield re.escape(part.decode()) if len(part) > 5 else part.hex()
            for order in ("little", "big"):
                number = int.from_bytes(part, order)
                yield rf"{number:x}|\b{number}\b"
            if size == 8:
                yield re.escape(repr(struct.unpack("<d", part.ljust(8, b"\0"))[0]))
        codes = secret[start : start + 4].ljust(4, b"\0")
        yield r"\b" + r"\b[^\n]{1,12}\b".join(map(str, codes)) + r"\b"
        yield r"\b%d,\s+%d\b" % struct.unpack("<HH", codes)


assert all(open(path).read() for path in sys.argv[2:]), "there is nothing to search"
found = [
    (path, match.group())
    for path in sys.argv[2:]
    for pattern in spellings()
    for match in re.finditer(pattern, open(path).read())
]
print(*found[:10], sep="\n")
sys.exit(3 if found else 0)

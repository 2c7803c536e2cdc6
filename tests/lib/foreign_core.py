"""foreign_core.py CPU OWNER TYPE: prints an ELF core that holds one such note."""
import struct
import sys

cpu, owner, kind = sys.argv[1:]
machine, order, word = {"x86-64": (62, "<", "Q"), "i386": (3, "<", "I"), "sparc64": (43, ">", "Q")}[cpu]
name = owner.encode() + b"\0"
note = struct.pack(order + "III", len(name), 160, int(kind)) + name + bytes(-len(name) % 4 + 160)
header_size, entry_size = (64, 56) if word == "Q" else (52, 32)
start = header_size + entry_size
identity = b"\x7fELF" + bytes([1 + (word == "Q"), 1 + (order == ">"), 1]) + bytes(9)
header = struct.pack(f"{order}HHI3{word}I6H", 4, machine, 1, 0, header_size, 0, 0, header_size, entry_size, 1, 0, 0, 0)
if word == "Q":
    segment = struct.pack(order + "II6Q", 4, 4, start, 0, 0, len(note), 0, 4)
else:
    segment = struct.pack(order + "8I", 4, start, 0, 0, len(note), 0, 4, 4)
sys.stdout.buffer.write(identity + header + segment + note)

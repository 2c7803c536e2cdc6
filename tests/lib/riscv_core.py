"""riscv_core.py QEMU-COMMAND...: runs a program and writes ./core, which qemu 7.2 does not for RISC-V.

Registers come from qemu's debugger stub, and memory from /proc. The core has what qemu's have on
other CPUs, and the flags of each mapping, except that qemu maps no guest code as executable.
"""
import os
import re
import socket
import struct
import subprocess
import sys
import time

# The stub has gdb's numbers for signals.
FATAL = {4: 4, 5: 5, 6: 6, 8: 8, 10: 7, 11: 11}
GUEST = range(0x10000, 0x5000000000)


def ask(request):
    stub.sendall(b"$%s#%02x" % (request.encode(), sum(request.encode()) % 256))
    reply = b""
    while not re.search(rb"\$[^#]*#..", reply, re.S):
        reply += stub.recv(65536) or sys.exit()
    stub.sendall(b"+")
    return re.sub(rb"\}(.)", lambda m: bytes([m[1][0] ^ 32]), re.search(rb"\$([^#]*)#", reply)[1], flags=re.S)


def note(kind, data):
    return struct.pack("<3I8s", 5, len(data), kind, b"CORE") + data + bytes(-len(data) % 4)


def thread_note(tid, signal):
    ask(f"Hg{tid:x}")
    registers = bytes.fromhex(ask("g").decode())
    return note(1, struct.pack("<12xH18xI76x", signal, tid) + registers[256:264] + registers[8:256] + bytes(8))


def segments():
    """Like gcore, it leaves out the mappings of files that were never written to."""
    with open(f"/proc/{qemu.pid}/smaps") as maps, open(f"/proc/{qemu.pid}/mem", "rb", 0) as memory:
        for start, end, rights, inode, written in re.findall(r"^(\w+)-(\w+) (...). \S+ \S+ (\d+).*?^Anonymous: +(\d+)", maps.read(), re.M | re.S):
            start, size = int(start, 16), int(end, 16) - int(start, 16)
            if start in GUEST and (inode == "0" or written != "0" or rights == "rw-"):
                flags = {"---": 0, "rw-": 6}.get(rights, 5 if inode == "0" else 4)
                yield start, size, flags, os.pread(memory.fileno(), size, start) if flags else b""


def write_core(first, signal):
    others, reply = [], ask("qfThreadInfo")
    while reply != b"l":
        others.append(int(reply[1:], 16))
        reply = ask("qsThreadInfo")
    notes = b"".join(thread_note(tid, signal) for tid in [first] + [tid for tid in others if tid != first])
    notes += note(3, struct.pack("<24xI12x16s80s", qemu.pid, b"app", b"./app"))
    notes += note(6, ask("qXfer:auxv:read::0,7ff")[1:])
    loads = list(segments())
    offset = 64 + 56 * (1 + len(loads))
    with open("core", "wb") as core:
        core.write(struct.pack("<16s2HI3QI6H", b"\x7fELF\2\1\1", 4, 243, 1, 0, 64, 0, 0, 64, 56, 1 + len(loads), 0, 0, 0))
        core.write(struct.pack("<2I6Q", 4, 0, offset, 0, 0, len(notes), 0, 4))
        offset += len(notes)
        for start, size, flags, data in loads:
            core.write(struct.pack("<2I6Q", 1, flags, offset, start, 0, len(data), size, 1))
            offset += len(data)
        core.writelines([notes] + [data for *_, data in loads])


qemu = subprocess.Popen([sys.argv[1], "-g", "./stub", *sys.argv[2:]])
stub = socket.socket(socket.AF_UNIX)
try:
    while stub.connect_ex("stub") and qemu.poll() is None:
        time.sleep(0.01)
    # Whether a signal has a handler is not known, so the last core is the one that counts.
    stop = ask("c")
    while stop[:1] == b"T":
        signal, tid = int(stop[1:3], 16), int(re.search(rb"thread:(\w+)", stop)[1], 16)
        if signal in FATAL:
            write_core(tid, FATAL[signal])
        stop = ask(f"vCont;C{signal:02x}:{tid:x};c")
finally:
    qemu.kill()
    qemu.wait()
    os.unlink("stub")

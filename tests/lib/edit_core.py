"""edit_core.py CORE EDIT: changes a core in place, into a form that other producers write."""
import mmap
import random
import struct
import sys

PT_NOTE = 4
PF_W = 2
NT_PRSTATUS = 1
NT_SIGINFO = 0x53494749
NT_FILE = 0x46494C45


def segments(core):
    (table,) = struct.unpack_from("<Q", core, 32)
    (count,) = struct.unpack_from("<H", core, 56)
    for at in range(table, table + 56 * count, 56):
        kind, flags, offset, _, _, size = struct.unpack_from("<IIQQQQ", core, at)
        yield at, kind, offset, flags, size


def notes(core):
    for _, kind, at, _, size in segments(core):
        end = at + size
        while kind == PT_NOTE and at < end:
            owner_size, data_size, note = struct.unpack_from("<III", core, at)
            after = at + 12 + (owner_size + 3) // 4 * 4 + (data_size + 3) // 4 * 4
            yield note, at, after
            at = after


def list_first_thread_last(core):
    """An old gdb did not start with the thread that took the signal."""
    first, second, *_ = (at for note, at, _ in notes(core) if note == NT_PRSTATUS)
    end = max(after for note, _, after in notes(core) if note == NT_SIGINFO)
    core[first:end] = core[second:end] + core[first:second]


def drop_file_note(core):
    for note, at, _ in notes(core):
        if note == NT_FILE:
            struct.pack_into("<I", core, at + 8, 0x7777)
            return
    sys.exit("the core has no NT_FILE")


def drop_writable_pages(core):
    for at, _, _, flags, _ in segments(core):
        if flags & PF_W:
            struct.pack_into("<Q", core, at + 32, 0)


def shuffle_segments(core):
    places = [at for at, kind, *_ in segments(core) if kind != PT_NOTE]
    entries = [core[at : at + 56] for at in places]
    random.Random(1).shuffle(entries)
    for at, entry in zip(places, entries):
        core[at : at + 56] = entry


def add_70000_segments(core):
    """Past 65,534 segments, their number is in a section header at the end of the file."""
    entries = [core[at : at + 56] for at, *_ in segments(core)]
    entries += [struct.pack("<IIQQQQQQ", 1, 4, 0, (1 << 32) + 8192 * n, 0, 0, 4096, 4096) for n in range(70000)]
    table = len(core)
    added = b"".join(entries) + struct.pack("<IIQQQQIIQQ", 0, 0, 0, 0, 0, 1, 0, len(entries), 0, 0)
    core.resize(table + len(added))
    core[table:] = added
    struct.pack_into("<QQ", core, 32, table, len(core) - 64)
    struct.pack_into("<HHH", core, 56, 0xFFFF, 64, 1)


def claim_kernel(core):
    at = core.find(b"LINUX\0")
    core[at - 12 : at - 8] = struct.pack("<I", 5)
    core[at : at + 5] = b"QEMU\0"


def claim_mips(core):
    struct.pack_into("<H", core, 18, 8)


with open(sys.argv[1], "r+b") as file:
    globals()[sys.argv[2].replace("-", "_")](mmap.mmap(file.fileno(), 0))

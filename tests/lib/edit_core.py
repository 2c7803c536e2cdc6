"""edit_core.py CORE EDIT: changes a core in place, into a form that other producers write."""
import mmap
import struct
import sys

PT_NOTE = 4
PF_W = 2
NT_FILE = 0x46494C45


def segments(core):
    (table,) = struct.unpack_from("<Q", core, 32)
    (count,) = struct.unpack_from("<H", core, 56)
    for at in range(table, table + 56 * count, 56):
        kind, flags, offset, _, _, size = struct.unpack_from("<IIQQQQ", core, at)
        yield at, kind, offset, flags, size


def drop_file_note(core):
    for _, kind, at, _, size in segments(core):
        end = at + size
        while kind == PT_NOTE and at < end:
            owner_size, data_size, note = struct.unpack_from("<III", core, at)
            if note == NT_FILE:
                struct.pack_into("<I", core, at + 8, 0x7777)
                return
            at += 12 + (owner_size + 3) // 4 * 4 + (data_size + 3) // 4 * 4
    sys.exit("the core has no NT_FILE")


def drop_writable_pages(core):
    for at, _, _, flags, _ in segments(core):
        if flags & PF_W:
            struct.pack_into("<Q", core, at + 32, 0)


def claim_riscv(core):
    struct.pack_into("<H", core, 18, 243)


with open(sys.argv[1], "r+b") as file:
    globals()[sys.argv[2].replace("-", "_")](mmap.mmap(file.fileno(), 0))

"""Writes small Outlook messages. No library writes compound files."""

import struct

_NONE, _END, _TABLE = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD
_SECTOR, _SMALL_SECTOR = 4096, 64


def properties(values, header=32):
    """A storage's streams, from values by their tags: text, bytes, or a number or a time."""
    streams, table = {}, bytes(header)
    for tag, value in values.items():
        if isinstance(value, int):
            table += struct.pack("<HH4xQ", 3, tag, value)
        elif isinstance(value, str):
            streams[f"__substg1.0_{tag:04X}001F"] = value.encode("utf-16-le")
        else:
            streams[f"__substg1.0_{tag:04X}0102"] = value
    return streams | {"__properties_version1.0": table}


def compound_file(root):
    """From dictionaries, whose leaves are streams shorter than a sector."""
    entries, small, small_table = [], bytearray(), []

    def add(name, value, sibling):
        index, child, start, size = len(entries), _NONE, _END, 0
        entries.append(None)
        if isinstance(value, dict):
            for inner in value.items():
                child = add(*inner, child)
        elif value:
            start, size = len(small_table), len(value)
            small.extend(_padded(value, _SMALL_SECTOR))
            small_table.extend([*range(start + 1, len(small) // _SMALL_SECTOR), _END])
        kind = 5 if index == 0 else 1 if isinstance(value, dict) else 2
        start, size = (0, len(small)) if index == 0 else (start, size)
        fields = name.encode("utf-16-le"), 2 * len(name) + 2, kind, _NONE, sibling, child
        entries[index] = struct.pack("<64sHBx3I36xIQ", *fields, start, size)
        return index

    add("Root Entry", root, _NONE)
    body, table, starts = b"", [], []
    for stream in small, _numbers(small_table), b"".join(entries):
        starts.append(len(table))
        body += _padded(stream, _SECTOR)
        table += [*range(len(table) + 1, len(body) // _SECTOR), _END]
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x", 62, 4, 0xFFFE, 12, 6)
    header += _numbers([0, 1, starts[2], 0, _SECTOR, starts[1], 1, _END, 0, len(table)])
    header += _numbers([_NONE] * 108)
    return _padded(header, _SECTOR) + body + _numbers([*table, _TABLE]).ljust(_SECTOR, b"\xff")


def _numbers(values):
    return struct.pack(f"<{len(values)}I", *values)


def _padded(content, size):
    return bytes(content) + bytes(-len(content) % size)

"""The kernel's ISO-TP and J1939 as peers of the system 'served'. Takes its two interfaces."""

import random
import socket
import struct
import sys
import time
from collections.abc import Callable

SOL_CAN_ISOTP, OPTS, RECV_FC, LL_OPTS = 106, 1, 2, 5
EXTEND_ADDR, TX_PADDING, CHECK_PADDING, RX_EXT_ADDR = 0x2, 0x4, 0x38, 0x200
NO_NAME, NO_PGN, ALL = 0, 0x40000, 0xFF
bus, truck = sys.argv[1:]


def reverse(ours: int, theirs: int, sizes: list[int], options: dict[int, bytes]) -> None:
    with socket.socket(socket.AF_CAN, socket.SOCK_DGRAM, socket.CAN_ISOTP) as link:
        for name, value in options.items():
            link.setsockopt(SOL_CAN_ISOTP, name, value)
        link.bind((bus, theirs, ours))
        link.settimeout(30)
        for size in sizes:
            message = random.Random(size).randbytes(size)
            link.send(message)
            assert link.recv(8192) == message[::-1], (hex(ours), size)


def j1939(pgn: int) -> socket.socket:
    link = socket.socket(socket.AF_CAN, socket.SOCK_DGRAM, socket.CAN_J1939)
    link.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
    link.bind((truck, NO_NAME, pgn, 0x21))
    link.settimeout(30)
    return link


def wait_for(link: socket.socket, holds: Callable[[bytes], bool]) -> None:
    end = time.monotonic() + 30
    while not holds(link.recv(2000)):
        assert time.monotonic() < end


def crc8(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1 ^ (0x1D if crc & 0x80 else 0)) & 0xFF
    return crc


reverse(0x600, 0x608, [1, 7, 8, 62, 4095], {RECV_FC: bytes([3, 0xF5, 0])})
reverse(0x98DA10F1, 0x98DAF110, [7, 8, 62, 63, 5000], {LL_OPTS: bytes([72, 64, 1])})
flags = EXTEND_ADDR | RX_EXT_ADDR | TX_PADDING | CHECK_PADDING
reverse(0x6F1, 0x610, [6, 7, 100], {OPTS: struct.pack("=IIBBBB", flags, 0, 0x10, 0x55, 0x55, 0xF1)})

with j1939(0xEF00) as private:
    for size in [8, 9, 1785]:
        message = random.Random(size).randbytes(size)
        private.sendto(message, (truck, NO_NAME, 0xEF00, 0x80))
        assert private.recv(2000) == message, size

with j1939(0xFF2C) as reports, j1939(0xFF2E) as identity:
    reports.sendto(struct.pack("<H14xI", 1500, 87654321), (truck, NO_NAME, 0xFF2A, ALL))
    wait_for(reports, lambda report: report == struct.pack("<H12xI", 1500, 87654321))
    identity.sendto(bytes([0x2E, 0xFF, 0]), (truck, NO_NAME, 0xEA00, 0x80))
    assert identity.recv(2000) == bytes(9) + b"\x07"

# A level that is too high becomes a DM1.
with j1939(0xFECA) as faults, socket.socket(socket.AF_CAN, socket.SOCK_RAW, socket.CAN_RAW) as raw:
    raw.bind((bus,))
    for counter in range(8):
        data = bytes([counter, 250, 0, 0, 0, 0, 0])
        raw.send(struct.pack("=IB3xB7s", 0x100, 8, crc8(bytes([1, 0]) + data), data))
        time.sleep(0.02)
    wait_for(faults, lambda dm1: dm1[:6] == bytes([0x04, 0xFF, 0x54, 0x00, 0xE2, 1]))

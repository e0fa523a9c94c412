"""Times each step of the cruise example's closed loop, and in turn that of the same car with a bare exchange.

closed_loop.py PROGRAM RESULTS
"""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
PROGRAM = Path(sys.argv[1])
sys.path[:0] = [str(PROGRAM.parents[1] / "lib/python3/dist-packages"), str(PROJECT / "examples/cruise")]

from car import STEP, Road  # noqa: E402

from executor_hil import Rig  # noqa: E402

BLOCKS = 6
STEPS_IN_A_BLOCK = 2000


def time_block(step: Callable[[], None], samples: list[int]) -> None:
    for _ in range(STEPS_IN_A_BLOCK):
        began = time.perf_counter_ns()
        step()
        samples.append(time.perf_counter_ns() - began)


def main() -> None:
    ours: list[int] = []
    bare: list[int] = []
    road, bare_road = Road(25, 22, 60), Road(25, 25, 60)
    line, theirs = socket.socketpair()
    with (
        Rig(PROJECT / "config/cruise/system.yaml", PROGRAM) as rig,
        subprocess.Popen("cat", stdin=theirs.fileno(), stdout=theirs.fileno()),
    ):
        road.engage(rig)

        def step() -> None:
            road.advance(rig.get("vehicle.AccelRequest.Accel", 0), 0)
            road.show(rig)
            rig.wait(STEP)

        def bare_step() -> None:
            line.sendall(f"{bare_road.speed} {bare_road.gap} {bare_road.lead_speed}\n".encode())
            bare_road.advance(float(line.recv(256).split()[0]) - bare_road.speed, 0)

        try:
            for _ in range(BLOCKS):
                time_block(step, ours)
                time_block(bare_step, bare)
        finally:
            line.close()
        assert abs(road.speed - road.lead_speed) < 0.1, "the loop is not closed"
    Path(sys.argv[2]).write_text(json.dumps({"ours": ours, "bare": bare}))


main()

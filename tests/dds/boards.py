"""Boards as namespaces, each with its own network, /tmp and shared memory, and so its own RouDi."""

import json
import os
import signal
import struct
import subprocess
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["EXECUTOR_BUILD"])
COUNT = "executor_interfaces::msg::dds_::CountStamped_"
IMU = "sensor_msgs::msg::dds_::Imu_"
TRACKS = "radar_msgs::msg::dds_::RadarTracks_"


def wait_for(probe, seconds=20):
    end = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < end, "it never came"
        time.sleep(0.05)
    return found


def header(frame_id=b"", stamp=0.0):
    text = struct.pack("<iII", int(stamp), int(stamp % 1 * 1e9), len(frame_id) + 1) + frame_id + b"\0"
    return b"\0\1\0\0" + text


def aligned(message, size):
    return message + bytes(-(len(message) - 4) % size)


def count(number, stamp=0.0, valid=True):
    return aligned(header(stamp=stamp) + bytes([valid]), 4) + struct.pack("<II", number, 0)


def imu(frame_id=b"base", stamp=5.0):
    return aligned(header(frame_id, stamp), 8) + struct.pack("<37d", *range(37))


class Program:
    def __init__(self, board, words):
        self.log = board.folder / f"{len(board.programs)}.txt"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                board.inside(*words), stdin=subprocess.PIPE, stdout=log, stderr=log, text=True
            )
        board.programs.append(self)

    def text(self):
        return self.log.read_text()

    def lines(self):
        return self.text().split("\n")[:-1]

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)


class Peer(Program):
    def write(self, message, times=1, clock_shift=0.0):
        before = len(self.lines())
        print(message.hex(), times, int(clock_shift * 1e9), file=self.process.stdin, flush=True)
        wait_for(lambda: len(self.lines()) > before)

    def samples(self):
        return [bytes.fromhex(line) for line in self.lines()]

    def counts(self):
        """The number and the age of each valid Count."""
        return [struct.unpack("<II", sample[20:]) for sample in self.samples() if sample[17]]


class System(Program):
    def __init__(self, board, program, *flags):
        self.board = board
        self.stats_file = board.folder / f"{len(board.programs)}.json"
        words = [BUILD / program, "--best-effort", "--duration", "120s", "--stats", self.stats_file]
        super().__init__(board, [*words, *flags])

    def dds(self):
        assert self.process.poll() is None, self.text()
        status = self.board.run(BUILD / "bin/executor-ctl", "top", "--json", "--count", "1", check=False)
        return json.loads(status)["dds"] if status.startswith("{") else None

    def until(self, holds):
        return wait_for(lambda: (dds := self.dds()) and holds(dds) and dds)

    def until_matched(self, *topics, peers=1):
        return self.until(lambda dds: all((dds["publish"] | dds["subscribe"])[t]["matched"] >= peers for t in topics))

    def finish(self):
        assert self.stop() == 0, self.text()
        return json.loads(self.stats_file.read_text())


class Board:
    def __init__(self, folder):
        self.folder = folder
        self.programs = []
        private = folder / "tmp"
        private.mkdir(parents=True)
        kept = {path.parts[2] for path in (SOURCE, BUILD, folder) if path.is_relative_to("/tmp")}
        script = """set -e; ip link set lo up; mount -t tmpfs none /dev/shm; mount -t tmpfs none "$0"
            for name; do mkdir "$0/$name"; mount --bind "/tmp/$name" "$0/$name"; done
            mount --rbind "$0" /tmp; echo; exec cat"""
        self.holder = subprocess.Popen(
            ["unshare", "-nm", "sh", "-c", script, private, *kept], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self.holder.stdout.readline()

    def inside(self, *words):
        return ["nsenter", "-n", "-m", "-t", str(self.holder.pid), *map(str, words)]

    def run(self, *words, check=True):
        return subprocess.run(self.inside(*words), capture_output=True, text=True, check=check, timeout=60).stdout

    def ip(self, command):
        self.run("ip", *command.split())

    def wire(self, other, name="eth0", subnet=1):
        self.ip(f"link add {name} type veth peer name {name} netns {other.holder.pid}")
        for host, board in enumerate((self, other), 1):
            board.ip(f"address add 10.0.{subnet}.{host}/24 dev {name}")
            board.ip(f"link set {name} up")

    def relay(self, *flags):
        return System(self, "tests/bin/dds_relay", *flags)

    def peer(self, role, topic, type_name, *qos, interface="lo", config="", user_data=""):
        return Peer(self, [BUILD / "tests/bin/raw_peer", interface, config, role, topic, type_name, user_data, *qos])

    def close(self):
        for program in self.programs:
            if not program.process.stdin.closed:
                program.kill()
            print(*dict.fromkeys(program.lines()[-200:]), sep="\n")
        self.holder.communicate()

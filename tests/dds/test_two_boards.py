"""Two boards on one wire."""

import os
import re
from pathlib import Path

import pytest
from boards import BUILD, COUNT, Program, System, count, wait_for

CLEAR, WARNING, DEGRADED = range(3)


def warnings_in(log):
    """The state and the lead's distance in each frame."""
    frames = [bytes.fromhex(data) for data in re.findall(r" 2F0#(\w{16})", log.read_text())] if log.exists() else []
    return [(frame[5] >> 4 & 3, int.from_bytes(frame[:2], "big") / 100) for frame in frames]


def wait_for_state(log, *states):
    seen = len(warnings_in(log))
    wait_for(lambda: any(state in states for state, _ in warnings_in(log)[seen:][-1:]))


def test_the_collision_warning_outlives_its_link_and_either_side(board, other, drive):
    board.wire(other)

    def start_sensing():
        return System(board, "examples/sensing", *drive, "--backend", "host", "--set", "predict.futures=64")

    def start_acting(name):
        return System(other, "examples/acting", *drive, "--record-sent", other.folder / name), other.folder / name

    sensing = start_sensing()
    acting, sent = start_acting("first.log")
    wait_for_state(sent, CLEAR, WARNING)

    board.ip("link set eth0 down")
    wait_for_state(sent, DEGRADED)
    wait_for(lambda: "'eth0' for DDS is down" in acting.text())
    board.ip("link set eth0 up")
    wait_for_state(sent, CLEAR, WARNING)
    dds = acting.until(lambda dds: dds["state"] == "up")
    assert dds["link_losses"] == 1
    assert dds["subscribe"]["risk"]["lost"] + dds["subscribe"]["risk"]["late"] > 0

    sensing.kill()
    wait_for_state(sent, DEGRADED)
    sensing = start_sensing()
    wait_for_state(sent, CLEAR, WARNING)

    acting.kill()
    acting, sent = start_acting("second.log")
    wait_for_state(sent, CLEAR, WARNING)
    assert acting.finish()["chains"]["warning"]["count"] > 0
    stats = sensing.finish()
    published = stats["dds"]["publish"]["risk"]
    assert sum(published[key] for key in ("sent", "dropped", "unsent")) == stats["topics"]["risk"]["written"]


def test_an_interface_may_come_late_and_be_replaced(board, other):
    relay = board.relay("--dds-interface", "eth0")
    relay.until(lambda dds: dds["state"] == "missing")
    for subnet in (1, 2):
        board.wire(other, subnet=subnet)
        writer = other.peer("write", "rt/in/count", COUNT, interface="eth0")
        reader = other.peer("read", "rt/out/count", COUNT, interface="eth0")
        relay.until(lambda dds, subnet=subnet: dds["address"] == f"10.0.{subnet}.1")
        wait_for(lambda writer=writer, reader=reader: writer.write(count(1)) or reader.counts())
        board.ip("link delete eth0")
        relay.until(lambda dds: dds["state"] == "missing")
    assert relay.finish()["dds"]["link_losses"] == 2


def cores_of_dds(system):
    """Those of the link's thread, and of Cyclone's for receiving and for timers."""
    system.until(lambda dds: dds["state"] == "up")
    threads = Path(f"/proc/{system.process.pid}/task").iterdir()
    ours = [thread for thread in threads if (thread / "comm").read_text().strip() in ("dds", "recv", "tev")]
    return [os.sched_getaffinity(int(thread.name)) for thread in ours]


@pytest.mark.skipif(not os.sched_getaffinity(0) >= {0, 1}, reason="it needs the cores 0 and 1")
def test_its_threads_have_their_cpu_or_else_leave_that_of_the_channels(board, other, drive):
    assert cores_of_dds(board.relay()) == 3 * [{0}]
    sensing = System(other, "examples/sensing", *drive, "--backend", "host", "--dds-interface", "lo")
    assert cores_of_dds(sensing) == 3 * [os.sched_getaffinity(0) - {1}]


def test_it_listens_only_on_its_own_interface(board, other):
    board.wire(other)
    board.wire(other, "eth1", subnet=2)
    relay = board.relay("--dds-interface", "eth0")
    other.peer("write", "rt/in/count", COUNT, interface="eth1")
    other.peer("read", "rt/out/count", COUNT, interface="eth0")
    assert relay.until_matched("count_out")["subscribe"]["count_in"]["peers"] == []
    sockets = board.run("ss", "-Hatun").splitlines()
    assert sockets and all("%eth0:" in line for line in sockets), sockets


def test_fixed_peers_need_no_multicast(board, other):
    board.wire(other)
    config = """<CycloneDDS><Domain Id="any"><General><AllowMulticast>false</AllowMulticast></General><Discovery>
        <ParticipantIndex>auto</ParticipantIndex><Peers><Peer address="10.0.1.2"/></Peers>
        </Discovery></Domain></CycloneDDS>"""
    (board.folder / "peers.xml").write_text('\ufeff<?xml version="1.0"?>\r\n' + config)
    relay = board.relay("--dds-interface", "eth0", "--dds-config", board.folder / "peers.xml")
    other.peer("write", "rt/in/count", COUNT, interface="eth0", config=config)
    relay.until_matched("count_in")


@pytest.mark.skipif(not (BUILD / "tests/bin/fast_peer").exists(), reason="needs libfastrtps-dev and fastddsgen")
def test_fast_dds_reads_and_writes_with_the_generated_idl(board, other, drive):
    board.wire(other)
    sent = {name: board.folder / f"{name}.log" for name in ("acting", "ros_gateway")}
    # It looks for interfaces only as it starts.
    wait_for(lambda: "state UP" in other.run("ip", "link", "show", "eth0"))
    peer = Program(other, [BUILD / "tests/bin/fast_peer", 120])

    def until_it_reads(pattern):
        wait_for(lambda: re.search(pattern, peer.text(), re.MULTILINE))

    acting = System(board, "examples/acting", *drive, "--record-sent", sent["acting"])
    wait_for(lambda: (WARNING, 12.5) in warnings_in(sent["acting"]))
    acting.finish()

    sensing = System(board, "examples/sensing", *drive, "--backend", "host", "--set", "predict.futures=64")
    until_it_reads(r"^risk 1 (?!12\.5$)\d")
    sensing.finish()

    relay = board.relay("--dds-interface", "eth0")
    until_it_reads(r"^tracks car 2 2\.5$")
    relay.finish()

    gateway = System(board, "examples/ros_gateway", *drive, "--record-sent", sent["ros_gateway"])
    until_it_reads(r"^speed 1 [1-9][\d.]* \d{10}$")
    until_it_reads(r"^scan 1 [1-9]")
    wait_for(lambda: (WARNING, 34.5) in warnings_in(sent["ros_gateway"]))
    peer.kill()
    wait_for_state(sent["ros_gateway"], DEGRADED)
    gateway.finish()
    assert set(re.findall(r" (\w+)#", sent["ros_gateway"].read_text())) == {"2F0"}

"""One board, and peers on its loopback that send sound and unsound samples."""

import signal
import struct
import time
from pathlib import Path

from boards import BUILD, COUNT, IMU, SOURCE, TRACKS, aligned, count, header, imu, wait_for

# As ROS 2 Jazzy has it.
IMU_HASH = "typehash=RIHS01_7d9a00ff131080897a5ec7e26e315954b8eae3353c3f995c55faf71574000b5b;"


def test_a_message_of_ros_passes_whole_and_an_unsound_one_is_refused_with_the_reason(board):
    relay = board.relay()
    writer = board.peer("write", "rt/in/imu", IMU, user_data=IMU_HASH)
    reader = board.peer("read", "rt/out/imu", IMU, user_data=IMU_HASH)
    tracks = board.peer("write", "rt/in/tracks", TRACKS)
    relay.until_matched("imu_in", "imu_out", "tracks_in")
    unsound = [
        (imu(b"base_link"), "'header.frame_id' has 9 elements, and the bound is 8"),
        (imu()[:-8], "it ends before its type does"),
        (imu() + bytes(8), "it goes on after its type has ended"),
        (b"\0\0" + imu()[2:], "it is not in plain little-endian CDR"),
        (imu() + bytes(8000), "far more than its bounds allow"),
    ]
    for message, reason in unsound:
        writer.write(message)
        relay.until(lambda dds, reason=reason: reason in dds["subscribe"]["imu_in"].get("refusal", ""))
    tracks.write(aligned(header(), 4) + struct.pack("<I", 0xFFFFFFFF))
    writer.write(imu())
    assert wait_for(reader.samples) == [imu()]
    dds = relay.until(lambda dds: dds["publish"]["imu_out"]["withheld"] > 0)
    assert "'tracks' has 4294967295 elements" in dds["subscribe"]["tracks_in"]["refusal"]
    counted = relay.finish()["dds"]["subscribe"]["imu_in"]
    assert (counted["received"], counted["refused"], counted["lost"]) == (1, 5, 0)
    assert "warning: a sample of /in/imu was refused: its 'header.frame_id'" in relay.text()


def test_top_and_doctor_say_why_a_peer_is_not_matched(board):
    relay = board.relay()
    board.peer("write", "rt/in/imu", "sensor_msgs::msg::dds_::Range_")
    board.peer("write", "rt/in/imu", IMU, "best_effort")
    board.peer("read", "rt/out/imu", IMU, "transient_local")
    board.peer("read", "rt/out/count", COUNT)
    stranger = board.peer("write", "rt/in/count", COUNT, user_data=IMU_HASH)
    relay.until(
        lambda dds: sum(len(each["peers"]) for each in (dds["publish"] | dds["subscribe"]).values()) == 5,
    )
    stranger.write(count(1))
    relay.until(lambda dds: dds["subscribe"]["count_in"]["refused"] == 1)
    ctl = BUILD / "bin/executor-ctl"
    for text in (
        board.run(ctl, "top", "--count", "1"),
        board.run(ctl, "doctor", SOURCE / "tests/dds/relay.yaml", check=False),
    ):
        assert "its type is sensor_msgs::msg::dds_::Range_, and ours sensor_msgs::msg::dds_::Imu_" in text
        assert "the reader is reliable, and the writer only best_effort" in text
        assert "the reader is transient_local, and the writer only volatile" in text
        assert "its type has the same name, but other fields" in text
        assert "/out/count: the reader raw_peer " in text and " is matched" in text
        assert "/in/picture: no writer is in sight" in text
    assert relay.finish()["topics"]["count_in"]["received"] == 0


def test_a_samples_age_survives_unless_the_clocks_differ(board):
    relay = board.relay()
    writer = board.peer("write", "rt/in/count", COUNT)
    reader = board.peer("read", "rt/out/count", COUNT)
    relay.until_matched("count_in", "count_out")

    def age_of(number, age, clock_shift):
        writer.write(count(number, time.time() + clock_shift - age), clock_shift=clock_shift)
        return wait_for(lambda: [age for seen, age in reader.counts() if seen == number])[0]

    assert 40_000 <= age_of(1, 40, 0) < 50_000
    stamp = struct.unpack("<i", next(sample for sample in reader.samples() if sample[17])[4:8])[0]
    assert 40 <= time.time() - stamp < 50
    # As if it had been sent again after an outage.
    writer.write(count(2), clock_shift=-5)
    assert age_of(3, 40, 3600) < 10_000
    assert age_of(4, 40, -3600) < 10_000
    counted = relay.finish()["dds"]["subscribe"]["count_in"]
    assert (counted["received"], counted["late"], counted["unsynchronised"]) == (3, 1, 2)
    assert "before it was written, by the clock of raw_peer" in relay.text()


def test_a_late_reader_gets_what_is_transient_local_and_validity_travels(board):
    relay = board.relay()
    writer = board.peer("write", "rt/in/count", COUNT)
    reader = board.peer("read", "rt/out/count", COUNT)
    relay.until_matched("count_in", "count_out")
    writer.write(count(7))
    writer.write(count(8, valid=False))
    wait_for(lambda: reader.counts() and not reader.samples()[-1][17])
    late = board.peer("read", "rt/out/first", COUNT, "transient_local")
    assert not wait_for(late.samples)[0][17]
    assert [number for number, _ in reader.counts()] == [7]


def test_a_flood_and_a_frozen_reader_cost_counted_samples_and_no_memory(board):
    relay = board.relay()
    writer = board.peer("write", "rt/in/count", COUNT)
    frozen = board.peer("read", "rt/out/count", COUNT)
    reader = board.peer("read", "rt/out/count", COUNT)
    relay.until_matched("count_in")
    relay.until_matched("count_out", peers=2)
    frozen.process.send_signal(signal.SIGSTOP)

    def memory_after_flood(number):
        writer.write(count(1), times=200_000)
        writer.write(count(number))
        wait_for(lambda: number in dict(reader.counts()))
        return int(Path(f"/proc/{relay.process.pid}/statm").read_text().split()[1]) * 4096

    first = memory_after_flood(2)
    assert memory_after_flood(3) < first + (4 << 20)
    stats = relay.finish()
    counted = stats["dds"]["subscribe"]["count_in"]
    assert sum(counted[key] for key in ("received", "lost", "limited", "late")) == 400_002
    assert counted["limited"] > 0
    assert counted["received"] <= stats["elapsed_us"] / 5000 + 1


def test_a_large_sample_passes_whole(board):
    picture = "executor_interfaces::msg::dds_::PictureStamped_"
    relay = board.relay()
    writer = board.peer("write", "rt/in/picture", picture)
    reader = board.peer("read", "rt/out/picture", picture)
    relay.until_matched("picture_in", "picture_out")
    pixels = (bytes(range(251)) * 4200)[: 1 << 20]
    writer.write(header() + b"\1" + pixels)
    assert wait_for(reader.samples)[0][18 : 18 + len(pixels)] == pixels


def test_a_recording_feeds_the_subscriptions_and_virtual_time_opens_no_socket(board):
    recording, stats = board.folder / "run.mcap", board.folder / "again.json"
    relay = board.relay("--record", recording)
    writer = board.peer("write", "rt/in/count", COUNT)
    relay.until_matched("count_in")
    writer.write(count(5), times=3)
    relay.until(lambda dds: dds["subscribe"]["count_in"]["received"] == 3)
    runs = relay.finish()["tasks"]["count"]["runs"]
    writer.kill()

    def packets():
        return [line for line in board.run("cat", "/proc/net/snmp").splitlines() if line.startswith("Udp:")]

    before = packets()
    board.run(BUILD / "tests/bin/dds_relay", "--replay", recording, "--stats", stats)
    assert packets() == before
    assert f'"runs": {runs},' in stats.read_text() and '"dds"' not in stats.read_text()

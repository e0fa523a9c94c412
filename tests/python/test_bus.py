from pathlib import Path

import can
import pytest

MIRROR = Path(__file__).resolve().parents[1] / "hil/mirror/system.yaml"
pytestmark = pytest.mark.rig(MIRROR)
RESULTS = [{"can_id": 0x201, "can_mask": 0x7FF}]


def job(value):
    return can.Message(arbitration_id=0x101, is_extended_id=False, data=[value, 0])


def drain(bus):
    return list(iter(lambda: bus.recv(0), None))


def test_a_script_that_knows_only_python_can_talks_to_the_system_in_virtual_time():
    with can.Bus(interface="executor", channel="bus", system=MIRROR, bitrate=500000, can_filters=RESULTS) as bus:
        assert bus.recv(1).data == b"\xff\xff"  # the substitute
        assert bus.recv(30) is None
        bus.send(job(4))
        result = bus.recv(1)
        assert (result.data, result.is_rx, result.is_extended_id) == (b"\x05\x00", True, False)
        assert 30.02 < result.timestamp < 30.03


def test_hears_the_restbus_and_another_bus_but_not_itself(rig):
    with rig.bus("bus") as one, can.Bus(interface="executor", channel="bus") as other:
        sent = [
            can.Message(arbitration_id=0x123, data=[1]),
            can.Message(arbitration_id=0x124, is_extended_id=False, is_remote_frame=True, dlc=3),
            can.Message(arbitration_id=0x125, is_extended_id=False),
            can.Message(arbitration_id=0x126, is_extended_id=False, is_fd=True, bitrate_switch=True, data=range(12)),
        ]
        for message in sent:
            one.send(message)
        rig.wait(0.01)
        assert {message.arbitration_id for message in drain(one)} == {0x100, 0x102, 0x200, 0x201, 0x202}
        heard = [message for message in drain(other) if 0x123 <= message.arbitration_id <= 0x126]
        assert len(heard) == 4
        for ours, theirs in zip(sent, heard, strict=True):
            theirs.channel = None
            assert ours.equals(theirs, timestamp_delta=None)


def test_a_periodic_frame_keeps_the_rigs_time(rig):
    with rig.bus("bus", can_filters=[{"can_id": 0x101, "can_mask": 0x7FF}], receive_own_messages=True) as bus:
        task = bus.send_periodic(job(1), 0.1)
        rig.wait(0.25)
        task.modify_data(job(2))
        rig.wait(0.2)
        task.stop()
        rig.wait(0.2)
        bus.send_periodic(job(3), 0.1, duration=0.15)
        rig.wait(1)
        heard = [(round(message.timestamp, 2), message.data[0], message.is_rx) for message in drain(bus)]
    assert heard == [
        (time, value, False) for time, value in [(0, 1), (0.1, 1), (0.2, 1), (0.3, 2), (0.4, 2), (0.65, 3), (0.75, 3)]
    ]


def test_a_notifier_lets_no_time_pass(rig):
    with rig.bus("bus", can_filters=RESULTS) as bus:
        reader = can.BufferedReader()
        notifier = can.Notifier(bus, [reader], timeout=0.01)
        bus.send(job(8))
        rig.wait(0.1)
        assert [reader.get_message(60).data[0] for _ in range(2)] == [0xFF, 9]
        notifier.stop()
    assert rig.now == 0.1


def test_says_what_it_cannot_do_and_what_it_lost(rig):
    with pytest.raises(can.CanInitializationError, match="no channel 'can0'"):
        rig.bus("can0")
    with rig.bus("bus") as bus:
        with pytest.raises(can.CanOperationError, match="has 9 bytes"):
            bus.send(can.Message(data=range(9)))
        rig.step(flood={"channel": "bus"})
        rig.wait(40)
        with pytest.raises(can.CanOperationError, match=r"\d+ frames were lost"):
            bus.recv(0)
        assert bus.recv(0).timestamp == 0

import signal
import socket
import struct
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from executor_hil import Failed, Mistake, NoValue, Rig, RigError
from executor_hil._link import find_tool

PROJECT = Path(__file__).resolve().parents[2]
MIRROR = PROJECT / "tests/hil/mirror/system.yaml"
mirror = pytest.mark.rig(MIRROR)
ecu = pytest.mark.rig("../ecu/system.yaml")
cruise = pytest.mark.rig(PROJECT / "config/cruise/system.yaml")


@mirror
def test_sets_and_reads_signals_fields_and_counters(rig):
    rig["bus.Request.Value"] = 7
    rig["bus.Wide.Count"] = 2**64 - 1
    rig["bus.Paged.Left"] = -1.5
    rig["bus.Paged.Right"] = 3
    rig.wait(0.095)
    assert rig.now == 0.095
    assert rig["bus.Answer.Value"] == 7
    assert rig["bus.Level.Value"] == 0.7
    assert (rig["bus.Wide.Count"], rig["bus.Paged.Left"], rig["bus.Paged.Right"]) == (2**64 - 1, -1.5, 3)
    # Of a sample from before anyone asked.
    assert (rig["reading.of[0].value"], rig["reading.level"], rig["reading.trend[0]"]) == (7, 0.5, -1)
    assert rig["tasks.answer.runs"] == 10
    assert rig["channels.bus.state"] == "active"


@mirror
def test_a_loop_sees_each_of_its_values_answered(rig):
    seen = []
    for time in rig.ticks(0.01, 0.5):
        seen.append((time, rig.get("bus.Answer.Value"), rig.get("reading.of[0].value")))
        rig["bus.Request.Value"] = len(seen)
    assert seen == [(0, None, None)] + [(tick / 100, tick, tick) for tick in range(1, 50)]
    assert rig.now == 0.5
    with pytest.raises(Mistake, match="cannot be '65536'"):
        rig["bus.Request.Value"] = 65536


def test_gives_the_frames_that_a_scenario_file_gives(tmp_path):
    with Rig(MIRROR, logs=tmp_path) as rig:
        for value in (3, 4):
            rig["bus.Request.Value"] = value
            rig.wait(0.1)
        rig.step(silence={"node": "Tester", "for": 0.1})
        rig.wait(0.2)
        rig.close(keep=True)
    steps = "[{set: {bus.Request.Value: 3}}, {wait: 100ms}, {set: {bus.Request.Value: 4}}, {wait: 100ms},"
    steps += "{silence: {node: Tester, for: 100ms}}, {wait: 200ms}]"
    (tmp_path / "same.yaml").write_text(f"format: 1\nsystem: {MIRROR}\nsteps: {steps}")
    subprocess.run([find_tool(), "run", tmp_path / "same.yaml", "--keep-logs", "--logs", tmp_path], check=True)

    def frames(log):
        return [line for line in log.read_text().splitlines() if line.startswith("(")]

    assert len(frames(rig.log)) > 80
    assert frames(rig.log) == frames(tmp_path / "mirror.same.log")


@cruise
def test_a_value_equals_its_label_and_its_number_and_a_silent_message_has_none(rig):
    rig["vehicle.Ignition.State"] = "Run"
    assert 0 < rig.wait_until(lambda: rig["vehicle.Display.State"] == "Ready", within=1) < 0.3
    state = rig["vehicle.Display.State"]
    assert state == 1 and state != "Fault" and state + 1 == 2 and f"{state} {state!r}" == "Ready Ready (1)"
    with pytest.raises(Mistake, match="no label 'Redy'"):
        assert state != "Redy"
    rig["vehicle.Ignition.State"] = "Stop"
    rig.wait(0.5)
    assert rig["mode"] == "asleep"
    with pytest.raises(NoValue, match="though one is due every 100 ms"):
        rig["vehicle.Display.State"]
    with pytest.raises(Failed, match="did not hold"):
        rig.wait_until(lambda: rig["vehicle.Display.State"] == "Ready", within=0.1)


@cruise
def test_no_comparison_with_a_name_passes_in_vain(rig):
    assert rig.get("vehicle.Display.State") is None
    rig["vehicle.Ignition.State"] = "Run"
    rig.wait(0.2)
    rig.wait(0.2)
    state, mode = rig["vehicle.Display.State"], rig["mode"]
    assert state == "Ready" and state.label in {"Ready"} and mode in {"ready"} and repr(mode) == "'ready'"
    with pytest.raises(Mistake, match="no set or dict"):
        assert state not in {"Ready"}
    with pytest.raises(Mistake, match="no label 'redy'"):
        assert mode != "redy"
    with pytest.raises(Failed, match="62 00"):
        rig.request("22 F1 90", answer="62 00")
    assert rig.request("3E 80", answer="none") is None


@cruise
@pytest.mark.rig(parameters={"brake.deceleration": 7})
def test_sets_and_reads_parameters_and_the_mode_and_asks_the_server(rig):
    assert (rig["brake.ttc"], rig["brake.deceleration"], rig["far.nearest"]) == (1.2, 7, 10)
    rig["brake.ttc"] = 1.5
    rig["follow.gain"] = [1, 1, 0.5]
    assert (rig["brake.ttc"], rig["follow.gain"]) == (1.5, {"at": [0, 50, 120], "values": [1, 1, 0.5]})
    rig["mode"] = "ready"
    rig["vehicle.Ignition.State"] = "Run"
    rig.wait(0.001)
    assert rig["mode"] == "ready"
    assert rig.request("22 F1 90") == b"\x62\xf1\x90EXAMPLE0000000001"
    assert rig.request(b"\x22\x12\x34") == b"\x7f\x22\x31"
    assert rig.request("3E 80") is None
    rig.step(unlock=True)
    rig.step(request={"uds": b"\x2e\x02\x01" + struct.pack(">f", 2)})
    assert rig["brake.ttc"] == 2


@ecu
def test_stands_in_for_the_process_that_writes_a_topic(rig):
    rig["camera.objects[1].distance"] = 7
    rig["camera.objects[0].distance"] = 9
    rig.wait(0.01)
    assert (rig["camera.objects.count"], rig["fused.objects"], rig["fused.nearest"]) == (2, 2, 9)
    assert rig.get("camera.objects[2].distance", "beyond") == "beyond"
    rig.wait(0.1)
    with pytest.raises(NoValue, match="is invalid"):
        rig["camera.objects.count"]
    assert rig["obey.label"] == "plain"


@mirror
def test_an_expectation_fails_where_it_stands_and_a_watch_when_it_happens(rig):
    rig["bus.Request.Value"] = 5
    assert rig.step(expect={"signal": "bus.Answer.Value", "is": 5, "within": 0.02}) == "5 at 0.000 s"
    with pytest.raises(Failed, match=r"test_rig.py:\d+: failed(.|\n)*is 6 within 20 ms\n +seen +5 at"):
        rig.step(expect={"signal": "bus.Answer.Value", "is": 6, "within": "20ms"})
    rig.step(never={"signal": "bus.Answer.Value", "is": 8}, requirement="R1")
    rig.wait(0.1)
    rig["bus.Request.Value"] = 8
    with pytest.raises(Failed, match=r"\[R1\]"):
        rig.wait(0.1)
    assert [each.verdict for each in rig.evidence] == ["passed", "failed", "failed"]


def test_a_watch_that_fails_in_another_thread_fails_the_test(tmp_path):
    with pytest.raises(Failed, match="bus.Beat"), Rig(MIRROR, logs=tmp_path) as rig, ThreadPoolExecutor() as pool:
        rig.step(never={"message": "bus.Beat"})
        pool.submit(rig.wait, 0.1)


def test_a_failed_test_names_the_requirements_of_its_open_watches(tmp_path):
    with pytest.raises(ZeroDivisionError), Rig(MIRROR, logs=tmp_path) as rig:
        rig.step(never={"message": "bus.Job"}, requirement="R1")
        raise ZeroDivisionError
    assert [(each.verdict, each.requirements) for each in rig.evidence] == [("skipped", ["R1"])]


def test_the_rig_does_not_outlive_a_test_that_is_killed_within_a_step():
    rig = Rig(MIRROR)
    link = rig._link
    link._socket.sendall(b'step \t\t{"wait": 1e7}\n')
    link._socket.shutdown(socket.SHUT_RDWR)
    try:
        assert link._process.wait(60) == 0
    finally:
        rig._abandon(None)


def test_a_watch_that_fails_at_the_end_keeps_the_log_and_the_page(tmp_path):
    with pytest.raises(Failed, match="no frame with bus.Job"), Rig(MIRROR, logs=tmp_path, name="a/b c") as rig:
        rig.step(always={"signal": "bus.Job.Value", "is": 1})
        rig["bus.Request.Value"] = 5
        rig.wait(0.1)
        assert rig["bus.Answer.Value"] == 5
    assert rig.log == tmp_path / "a_b_c.log" and " can0 200#0500" in rig.log.read_text()
    # From the start, though it was read only at the end.
    assert '"title":"bus.Answer.Value"' in rig.page.read_text() or "libjs-dygraphs" in rig.page.read_text()
    with pytest.raises(Mistake, match="closed"):
        rig["bus.Request.Value"] = 5


@mirror
@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("bus.Request.Valu", 1, "'Value'"),
        ("bus.Answer.Value", 1, "itself sends"),
        ("bus.Request.Counter", 1, "the rig computes"),
        ("bus.Request.Value", float("nan"), "cannot be 'nan'"),
        ("bus.Request.Value", "1\nwait 5", "more than one line"),
        ("bus.Request.Value", object(), "takes no object"),
        ("buss.Request.Value", 1, "'bus'"),
        ("answer.add", 1, "is not live"),
        ("answer.ad", 1, "'add'"),
        ("reading.level", 1, "itself writes"),
        ("outside.value", -1, "is no u32"),
    ],
)
def test_a_mistake_names_its_cause_and_the_rig_goes_on(rig, name, value, text):
    with pytest.raises(Mistake, match=text):
        rig[name] = value
    assert rig["tasks.answer.runs"] == 0


@mirror
def test_refuses_wrong_steps_times_and_names(rig):
    for call, text in [
        (lambda: rig.step(silense={}), "'silence'"),
        (lambda: rig.step(), "does nothing"),
        (lambda: rig.wait(-1), "cannot wait"),
        (lambda: next(rig.ticks(0, 1)), "no ticks"),
        (lambda: rig.get("tasks.answer.run"), "'runs'"),
        (lambda: Rig("absent.yaml"), "no file 'absent.yaml'"),
        (lambda: Rig(MIRROR, parameters={"answer.ad": 1}), "'answer.add'"),
    ]:
        with pytest.raises(Mistake, match=text):
            call()
    with pytest.raises(RigError, match="add --socketcan"):
        Rig(MIRROR, time_scale=2)
    with pytest.raises(RigError, match="cannot start"):
        Rig(MIRROR, "absent")


def test_a_crash_and_ctrl_c_end_the_rig_and_keep_the_log(tmp_path):
    with pytest.raises(RigError, match="SIGABRT"), Rig(MIRROR, None, {"answer.crash_at": 3}, logs=tmp_path) as rig:
        rig["bus.Request.Value"] = 3
        rig.wait(1)
    assert "100#0300" in rig.log.read_text() and "SIGABRT" in rig.page.read_text()

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), Rig(MIRROR, logs=tmp_path) as rig:
        threading.Timer(0.05, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
        rig.wait(1e7)
    signal.signal(signal.SIGINT, handler)
    assert "interrupted" in rig.page.read_text()

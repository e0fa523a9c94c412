"""The Python package on real buses: against the program, and against an ECU of which it has only the DBC files.

rig_client.py BUILD_FOLDER
"""

import subprocess
import sys
import time
from pathlib import Path

from executor_hil import Rig, Skipped

CRUISE = Path(__file__).resolve().parents[2] / "config/cruise"
PROGRAM = Path(sys.argv[1]) / "examples/cruise"
INTERFACES = {"vehicle": "vcan0", "long_range": "vcan1", "short_range": "vcan2"}
TIME_SCALE = 3


def engage(rig: Rig) -> None:
    rig["vehicle.Speed.Speed"] = 80
    rig.wait(0.2)
    rig["vehicle.Ignition.State"] = "Run"
    rig.wait_until(lambda: rig["vehicle.Display.State"] == "Ready", within=10, every=0.02)
    rig["vehicle.Driver.Button"] = "Set"
    rig.step(expect={"signal": "vehicle.Display.State", "is": "Cruising", "within": 2})
    # The restbus goes on while Python does something else, or the inputs would time out.
    before = rig.now
    time.sleep(0.4 * TIME_SCALE)
    assert rig.now - before > 0.3
    assert (rig["vehicle.Display.State"], rig["vehicle.Display.SetSpeed"]) == ("Cruising", 80)


with Rig(CRUISE / "system.yaml", PROGRAM, socketcan=True, interfaces=INTERFACES, time_scale=TIME_SCALE) as rig:
    engage(rig)
    assert (rig["mode"], rig["settings.set_speed"]) == ("cruising", 80)
    # An answer counts though it came before the step that expects it.
    rig.step(send={"message": "vehicle.0x7E4", "data": "02 3E 00 AA AA AA AA AA"})
    time.sleep(0.03 * TIME_SCALE)
    rig.step(expect={"message": "vehicle.0x7EC", "data": "02 7E 00 ..", "within": 1})

flags = [f"--interface={channel}={name}" for channel, name in INTERFACES.items()]
channels = {
    channel: {"interface": name, "dbc": CRUISE / ("vehicle.dbc" if channel == "vehicle" else "radar.dbc")}
    for channel, name in INTERFACES.items()
}
with subprocess.Popen([PROGRAM, *flags, f"--time-scale={TIME_SCALE}", "--state=state"], stdout=subprocess.PIPE) as ecu:
    try:
        assert any(b"is running" in line for line in ecu.stdout or ())
        with Rig(node="Cruise", channels=channels, ecu=True, time_scale=TIME_SCALE) as rig:
            engage(rig)
            response = rig.request("22 F1 90", channel="vehicle", within=1, **{"to": "0x7E4", "from": "0x7EC"})
            assert response == b"\x62\xf1\x90EXAMPLE0000000001"
            try:
                rig["mode"]
                raise AssertionError("another ECU has shown its mode")
            except Skipped:
                pass
    finally:
        ecu.terminate()

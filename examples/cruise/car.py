"""Two cars in one lane, as the cruise control's buses show them. Metres and seconds."""

from dataclasses import dataclass

from executor_hil import Rig

STEP = 0.01
POWERTRAIN_LAG = 0.3
RADAR_RANGES = {"long_range": 200, "short_range": 30}


@dataclass
class Road:
    speed: float
    lead_speed: float
    gap: float
    acceleration: float = 0

    def advance(self, wanted: float, lead_acceleration: float) -> None:
        self.acceleration += (wanted - self.acceleration) * STEP / POWERTRAIN_LAG
        self.speed = max(self.speed + self.acceleration * STEP, 0)
        self.lead_speed = max(self.lead_speed + lead_acceleration * STEP, 0)
        self.gap += (self.lead_speed - self.speed) * STEP

    def show(self, rig: Rig) -> None:
        """What the sensors send."""
        rig["vehicle.Speed.Speed"] = self.speed * 3.6
        for radar, reach in RADAR_RANGES.items():
            rig[f"{radar}.Track0.Valid"] = self.gap < reach
            rig[f"{radar}.Track0.Distance"] = min(self.gap, reach)
            rig[f"{radar}.Track0.ClosingSpeed"] = self.speed - self.lead_speed

    def drive(self, rig: Rig, seconds: float, lead_acceleration: float = 0) -> float:
        """Closes the loop for that long. Returns the smallest gap."""
        smallest = self.gap
        for time in rig.ticks(STEP, seconds):
            self.advance(rig.get("vehicle.AccelRequest.Accel", 0), lead_acceleration)
            assert self.gap > 0, f"a collision at {self.speed * 3.6:.0f} km/h, after {time:.2f} s"
            self.show(rig)
            smallest = min(smallest, self.gap)
        return smallest

    def engage(self, rig: Rig) -> None:
        """Switches the ignition on, and sets the present speed."""
        self.show(rig)
        rig["vehicle.Ignition.State"] = "Run"
        rig.wait_until(lambda: rig["vehicle.Display.State"] == "Ready", within=0.5)
        rig["vehicle.Driver.Button"] = "Set"
        rig.wait_until(lambda: rig["mode"] == "cruising", within=0.1)
        rig["vehicle.Driver.Button"] = "None"

"""The cruise control in a closed loop with a car."""

import pytest
from car import Road

from executor_hil import Rig

pytestmark = pytest.mark.rig("../../config/cruise/system.yaml")


@pytest.mark.parametrize("seconds_ahead", [1.2, 2.5, 4])
@pytest.mark.parametrize("km_h", [50, 90, 130])
def test_follows_a_slower_car_and_stops_behind_it(rig: Rig, km_h: float, seconds_ahead: float) -> None:
    speed = km_h / 3.6
    road = Road(speed, lead_speed=0.85 * speed, gap=seconds_ahead * speed)
    road.engage(rig)
    rig.step(never={"message": "vehicle.BrakeRequest"}, requirement="ACC-3")
    rig.step(protected={"message": "vehicle.AccelRequest"})

    road.drive(rig, 30)
    assert road.speed == pytest.approx(road.lead_speed, abs=0.3)
    wanted_gap = rig["follow.standstill_gap"] + rig["settings.time_gap"] * road.speed
    assert road.gap == pytest.approx(wanted_gap, rel=0.05)

    smallest_gap = road.drive(rig, 30, lead_acceleration=-2)
    assert road.speed < 0.1
    assert 2 < smallest_gap < 6

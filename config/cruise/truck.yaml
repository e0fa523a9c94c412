# A variant: everything else is as in the car.
extends: system.yaml
name: cruise_truck

tasks:
  brake:
    parameters:
      ttc: {value: 2.0}
      deceleration: {value: 5.0}

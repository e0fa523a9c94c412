format: 1
name: snippet
channels:
  vehicle: {interface: can0, dbc: bus.dbc}
  body: {interface: can1}
# The snippet follows.

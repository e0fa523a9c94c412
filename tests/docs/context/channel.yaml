format: 1
name: snippet
channels:
  vehicle:
    interface: can0
    dbc: bus.dbc
    # The snippet follows.

format: 1
name: beacon
channels:
  bus:
    interface: can0
    dbc: bus.dbc
    transmit:
      Answer: {period: 100ms, substitute: {Value: 7}}

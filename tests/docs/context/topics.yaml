format: 1
name: snippet
tasks:
  track: {class: Tracker, runs_on: pool, period: 10ms, writes: [scene]}
# The snippet follows.

format: 1
name: snippet
gpus:
  main:
types:
  Cube: {iq: "i16[64]"}
  Spectrum: {power: "f32[32]"}
  Targets: {count: u32}
# The snippet follows.

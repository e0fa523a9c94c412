# Four variants, of which executor-bench runs one at a time. Each task's name starts with its variant's.
format: 1
name: stage_bench
threads:
  control: {priority: 45, cpu: 1}
gpus:
  main: {backend: cuda, memory_pool: 16MiB, cpu: 0}
types:
  Word: {value: u32}
  Words: {values: "u32[128]"}
  Checksum: {total: u32, first: u32}
  Image: {words: "u32[2097152]"}
  # As in collision_warning, whose kernels the variant 'risk' runs.
  Scene: {speed: f32, count: u32, x: "f32[16]", y: "f32[16]", vx: "f32[16]", braking: "u8[16]"}
  Risk: {lead_distance: f32, time_to_collision: f32, highest: f32}
topics:
  word: {type: Word}
  next: {type: Word}
  words: {type: Words}
  sum: {type: Word}
  scene: {type: Scene}
  risk: {type: Risk}
  image: {type: Image, depth: 1, receive: poll, priority: 45, cpu: 2}
  checksum: {type: Checksum}
tasks:
  tiny_ask: {class: stages::AskTiny, runs_on: control, period: 1ms, writes: [word]}
  tiny_stage: {class: stages::Tiny, runs_on: main, dispatch: armed, trigger: word, writes: [next], budget: 100us}
  tiny_see: {class: stages::SeeTiny, runs_on: control, trigger: next}
  small_ask: {class: stages::AskSmall, runs_on: control, period: 1ms, writes: [words]}
  small_stage: {class: stages::Small, runs_on: main, dispatch: resident, trigger: words, writes: [sum], budget: 100us}
  small_see: {class: stages::SeeSmall, runs_on: control, trigger: sum}
  risk_ask: {class: stages::AskRisk, runs_on: control, period: 1ms, writes: [scene]}
  risk_stage: {class: stages::Risky, runs_on: main, dispatch: armed, reserve_sms: 32, trigger: scene, writes: [risk], budget: 100us}
  risk_see: {class: stages::SeeRisk, runs_on: control, trigger: risk}
  large_stage: {class: stages::Large, runs_on: main, dispatch: armed, trigger: image, writes: [checksum], budget: 500us}
  large_see: {class: stages::SeeLarge, runs_on: image, trigger: checksum}

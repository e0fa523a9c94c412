# Four variants, of which executor-bench runs one at a time. Each task's name starts with its variant's.
format: 1
name: network_bench
threads:
  control: {priority: 45, cpu: 1}
gpus:
  main: {backend: cuda, memory_pool: 16MiB, cpu: 0}
types:
  Features: {x: "f32[100]"}
  Picture: {x: "f32[8192]"}
  Tokens: {x: "f32[128]"}
  Four: {y: "f32[4]"}
  Two: {y: "f32[2]"}
  Five: {y: "f32[5]"}
  Labels: {y: "f32[192]"}
topics:
  mlp_in: {type: Features}
  mlp_out: {type: Four}
  lstm_in: {type: Features}
  lstm_out: {type: Two}
  cnn_in: {type: Picture}
  cnn_out: {type: Five}
  attention_in: {type: Tokens}
  attention_out: {type: Labels}
x-stage: &stage {runs_on: main, dispatch: resident, budget: 100us, deadline: 100ms}
tasks:
  mlp_ask: {class: network_bench::AskMlp, runs_on: control, period: 1ms, writes: [mlp_in]}
  mlp_stage: {<<: *stage, network: mlp.onnx, trigger: mlp_in, writes: [mlp_out]}
  mlp_see: {class: network_bench::SeeMlp, runs_on: control, trigger: mlp_out}
  lstm_ask: {class: network_bench::AskLstm, runs_on: control, period: 1ms, writes: [lstm_in]}
  lstm_stage:
    <<: *stage
    network: lstm.onnx
    state: {h_100: h_100_next, c_100: c_100_next, h_192: h_192_next, c_192: c_192_next}
    trigger: lstm_in
    writes: [lstm_out]
  lstm_see: {class: network_bench::SeeLstm, runs_on: control, trigger: lstm_out}
  cnn_ask: {class: network_bench::AskCnn, runs_on: control, period: 1ms, writes: [cnn_in]}
  cnn_stage: {<<: *stage, network: cnn.onnx, trigger: cnn_in, writes: [cnn_out]}
  cnn_see: {class: network_bench::SeeCnn, runs_on: control, trigger: cnn_out}
  attention_ask: {class: network_bench::AskAttention, runs_on: control, period: 1ms, writes: [attention_in]}
  attention_stage: {<<: *stage, network: attention.onnx, trigger: attention_in, writes: [attention_out]}
  attention_see: {class: network_bench::SeeAttention, runs_on: control, trigger: attention_out}

# A frame in, a task, and a frame out.
format: 1
name: echo_bench
channels:
  line:
    interface: can0
    dbc: line.dbc
    cpu: 1
    receive: {Question: {spin: 500us}}
    transmit: {Answer: {send: on_write}}
tasks:
  answer: {class: echo::Doubler, runs_on: line, trigger: line.Question, writes: [line.Answer], budget: 10us}
chains:
  echo: {path: [line.Question, answer, line.Answer]}

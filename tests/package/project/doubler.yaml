format: 1
name: doubler
channels:
  bus:
    interface: can0
    dbc: bus.dbc
    receive:
      Question:
    transmit:
      Answer:
gpus:
  main:
types:
  Number: {header: number.h, size: 4, align: 4}
topics:
  question: {type: Number}
  answer: {type: Number}
tasks:
  ask: {class: Ask, runs_on: bus, trigger: bus.Question, writes: [question]}
  scale: {class: Scale, runs_on: main, trigger: question, writes: [answer], parameters: {factor: 2}}
  reply: {class: Reply, runs_on: bus, trigger: answer, writes: [bus.Answer]}

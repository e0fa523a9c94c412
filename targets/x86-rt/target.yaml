# An x86-64 machine set up for realtime work: PREEMPT_RT, and kernel.sched_rt_runtime_us = -1.
format: 1
name: x86-rt
architecture: x86_64
overheads: {measured: false, wake_up: 50us}
throttling: false

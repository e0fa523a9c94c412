# A Jetson AGX Thor with JetPack 7 and its PREEMPT_RT kernel.
format: 1
name: jetson-thor
architecture: aarch64
cores: 14
memory: 120GiB
can_controllers: 2
can_queue: 22  # assumed to be as on Orin
cuda_architecture: 110
gpu_shares_memory: true
overheads: {measured: false, wake_up: 80us, frame: 10us, task: 5us, gpu_launch: 200us}

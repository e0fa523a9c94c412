# A Jetson AGX Orin 64GB with JetPack 6 and its PREEMPT_RT kernel. For a smaller module, copy this and lower the figures.
format: 1
name: jetson-orin
architecture: aarch64
cores: 12
memory: 60GiB
can_controllers: 2
can_queue: 22  # mttcan holds about 16
cuda_architecture: 87
gpu_shares_memory: true
overheads: {measured: false, wake_up: 100us, frame: 15us, task: 8us, gpu_launch: 300us}

# The emulated PREEMPT_RT machine of can-vm.
format: 1
name: qemu-rt
architecture: x86_64
cores: 2

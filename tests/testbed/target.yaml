format: 1
architecture: x86_64
watts: {cpu: 2, host: 3, opencl: 3, cuda: 3}

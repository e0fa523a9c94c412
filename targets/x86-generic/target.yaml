# Any x86-64 Linux machine. With no 'cores', a core that the machine lacks is found at start instead.
format: 1
name: x86-generic
architecture: x86_64

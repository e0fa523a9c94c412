# The machine's own compiler, and no instruction that an x86-64 processor might lack.
set(CMAKE_CXX_FLAGS_INIT -march=x86-64)

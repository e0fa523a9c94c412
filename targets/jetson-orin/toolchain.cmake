set(EXECUTOR_ARM_FLAGS -mcpu=cortex-a78ae)
set(EXECUTOR_CUDA_ARCHITECTURES 87-real CACHE STRING "Compute capabilities to compile for")
include(${CMAKE_CURRENT_LIST_DIR}/../aarch64.cmake)

# GCC knows the Neoverse V3AE only from version 15.
set(EXECUTOR_ARM_FLAGS -march=armv8.5-a)
set(EXECUTOR_CUDA_ARCHITECTURES 110-real CACHE STRING "Compute capabilities to compile for")
include(${CMAKE_CURRENT_LIST_DIR}/../aarch64.cmake)

# A second system in executor-bench. Its tables get another name, and its kernels must be linked though nothing names them.
add_library(stage_lanes STATIC lanes.cpp)
executor_set_options(stage_lanes)
_executor_add_system_code(stage_lanes CONFIG system.yaml SOURCES tasks.hpp stage_kernels.h bare_cuda.cu)
target_compile_definitions(stage_lanes PRIVATE generated_system=stage_lanes_system)
target_link_libraries(stage_lanes PRIVATE executor_facade)

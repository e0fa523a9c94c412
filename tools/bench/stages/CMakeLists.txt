# A second system in executor-bench. Its tables get another name, and its kernels must be linked though nothing names them.
add_library(stage_variants STATIC variants.cpp)
executor_set_options(stage_variants)
_executor_add_system_code(stage_variants CONFIG system.yaml SOURCES tasks.hpp stage_kernels.h bare_cuda.cu)
target_compile_definitions(stage_variants PRIVATE generated_system=stage_variants_system)
target_link_libraries(stage_variants PRIVATE executor_runtime)

# A further system in executor-bench, whose tables get another name.
add_library(echo_system STATIC)
executor_set_options(echo_system)
_executor_add_system_code(echo_system CONFIG system.yaml SOURCES tasks.hpp)
target_compile_definitions(echo_system PRIVATE generated_system=echo_system)
target_link_libraries(echo_system PRIVATE executor_runtime)

set(system
    CONFIG ${PROJECT_SOURCE_DIR}/config/collision_warning/system.yaml
    SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/tasks.hpp ${CMAKE_CURRENT_SOURCE_DIR}/warner.hpp
        ${CMAKE_CURRENT_SOURCE_DIR}/risk_kernels.h)
set(_EXECUTOR_GENERATOR executor-gen-without-onnx)
executor_add_system(collision_warning ${system})
executor_set_options(collision_warning)
# In place of executor::executor, so that tools/demo builds nothing that this system does not use.
set_property(TARGET collision_warning PROPERTY LINK_LIBRARIES collision_warning_headers executor_runtime)
set_target_properties(collision_warning PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
# executor-bench and the tests run the same system inside their own programs.
set_property(GLOBAL PROPERTY EXECUTOR_COLLISION_WARNING ${system})

add_library(simulated_drive STATIC simulated_drive.cpp)
executor_set_options(simulated_drive)
target_link_libraries(simulated_drive PUBLIC executor_codec executor_log PRIVATE collision_warning_headers)

executor_add_program(simulate_drive examples simulate_drive.cpp)
target_link_libraries(simulate_drive PRIVATE simulated_drive)

executor_add_program(show_warnings examples show_warnings.cpp)
target_link_libraries(show_warnings PRIVATE collision_warning_headers executor_codec executor_log)

# A plain iceoryx program: it links nothing of executor.
executor_add_program(watch_risk examples watch_risk.cpp)
target_link_libraries(watch_risk PRIVATE collision_warning_headers iceoryx_posh::iceoryx_posh)

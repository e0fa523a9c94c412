executor_add_system(executor-bench-peer CONFIG sender.yaml NO_MAIN SOURCES sender_tasks.hpp peer.cpp)
executor_set_options(executor-bench-peer)
target_link_libraries(executor-bench-peer PRIVATE executor_dds)
set_target_properties(executor-bench-peer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# A further system in executor-bench, whose tables get another name.
add_library(receiving_system STATIC)
executor_set_options(receiving_system)
_executor_add_system_code(receiving_system CONFIG receiver.yaml SOURCES receiver_tasks.hpp)
target_compile_definitions(receiving_system PRIVATE generated_system=receiving_system)
target_link_libraries(receiving_system PUBLIC executor_bridge ddsc crypto)
add_dependencies(receiving_system executor-bench-peer)

executor_add_module(transport isotp.cpp j1939.cpp)
set_target_properties(executor_transport PROPERTIES UNITY_BUILD OFF)  # so that a system links only its own protocol
target_link_libraries(executor_transport PUBLIC executor_core)
executor_compile_quickly(executor_transport)

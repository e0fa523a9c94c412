executor_add_module(analysis INTERNAL
    board.cpp bus.cpp cores.cpp dataflow.cpp memory.cpp paths.cpp propagation.cpp remedy.cpp steps.cpp timing.cpp
    traffic.cpp verdict.cpp workload.cpp)
target_link_libraries(executor_analysis PUBLIC executor_plan)

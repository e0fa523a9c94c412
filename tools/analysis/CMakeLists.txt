executor_add_module(analysis INTERNAL
    assumptions.cpp board.cpp crossings.cpp match_dds.cpp bus.cpp contention.cpp queue_order.cpp cores.cpp dataflow.cpp memory.cpp modes.cpp paths.cpp propagation.cpp remedy.cpp sending.cpp
    stages.cpp steps.cpp timing.cpp traffic.cpp verdict.cpp workload.cpp)
target_link_libraries(executor_analysis PUBLIC executor_plan)

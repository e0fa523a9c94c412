executor_add_module(hil INTERNAL
    checks.cpp derive.cpp due_frames.cpp fields.cpp frame_spool.cpp latest_values.cpp log_rig.cpp meter.cpp
    named_values.cpp names.cpp plot.cpp probes.cpp program.cpp read_action.cpp read_condition.cpp read_curves.cpp
    read_expectation.cpp read_node.cpp read_orders.cpp read_requests.cpp read_scenario.cpp read_steps.cpp read_sweep.cpp
    remote.cpp report_html.cpp report_text.cpp requester.cpp restbus.cpp run.cpp scenario_keys.cpp sequencer.cpp
    session.cpp socket_rig.cpp virtual_rig.cpp whenever_check.cpp)
target_link_libraries(executor_hil PUBLIC executor_chart executor_model executor_recording executor_tester)

executor_add_program(executor-hil bin main.cpp)
target_link_libraries(executor-hil PRIVATE executor_hil CLI11::CLI11)
executor_skip_optimising(main.cpp)
add_executable(executor::hil ALIAS executor-hil)
set_target_properties(executor-hil PROPERTIES EXPORT_NAME hil)
install(TARGETS executor-hil EXPORT executor RUNTIME DESTINATION bin)

executor_add_module(ctl INTERNAL
    compare.cpp compare_text.cpp console.cpp convert.cpp decode.cpp log_stream.cpp message_copier.cpp periods.cpp
    play.cpp plot.cpp protection_audit.cpp record.cpp screen.cpp selection.cpp signal_channels.cpp
    signal_choice.cpp signal_printer.cpp signal_table.cpp stats.cpp stats_text.cpp tune.cpp watch.cpp)
target_link_libraries(executor_ctl PUBLIC executor_chart executor_codec executor_dbc executor_recording executor_tester)
# Apart, because all its sources use the JSON library.
executor_add_module(live INTERNAL attachment.cpp echo.cpp peer_notes.cpp top.cpp)
target_link_libraries(executor_live PUBLIC executor_ctl executor_iceoryx PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(executor_live PRIVATE -O0)
set_target_properties(executor_live PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
set_source_files_properties(signal_printer.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

# What reads a system file.
executor_add_module(doctor INTERNAL
    doctor/check_buses.cpp doctor/check_dds.cpp doctor/check_resources.cpp doctor/check_scheduling.cpp doctor/doctor.cpp doctor/overheads.cpp
    system_facts.cpp uds.cpp uds_session.cpp)
target_link_libraries(executor_doctor PUBLIC executor_analysis executor_live executor_runtime)

executor_add_program(executor-ctl bin main.cpp)
target_link_libraries(executor-ctl PRIVATE executor_doctor executor_live CLI11::CLI11)
executor_skip_optimising(main.cpp)
install(TARGETS executor-ctl RUNTIME DESTINATION bin)

executor_add_module(ctl INTERNAL console.cpp convert.cpp decode.cpp play.cpp record.cpp signal_printer.cpp)
target_link_libraries(executor_ctl PUBLIC executor_dbc executor_channel executor_rt)
set_source_files_properties(signal_printer.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

executor_add_program(executor-ctl bin main.cpp)
target_link_libraries(executor-ctl PRIVATE executor_ctl CLI11::CLI11)
executor_skip_optimising(main.cpp)
install(TARGETS executor-ctl RUNTIME DESTINATION bin)

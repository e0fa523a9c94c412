executor_add_module(log
    asc_encoder.cpp asc_parser.cpp blf_encoder.cpp blf_parser.cpp candump.cpp candump_screen.cpp dates.cpp
    log_file.cpp mcap_frames.cpp mcap_reader.cpp mcap_writer.cpp measurement.cpp source.cpp text_parser.cpp trc_parser.cpp)
target_link_libraries(executor_log PUBLIC executor_support PRIVATE ZLIB::ZLIB zstd)
target_compile_definitions(executor_log PRIVATE ZLIB_CONST)

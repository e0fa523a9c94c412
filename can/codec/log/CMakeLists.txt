target_sources(executor_codec PRIVATE
    asc_encoder.cpp asc_parser.cpp blf_encoder.cpp blf_parser.cpp candump.cpp log_file.cpp measurement.cpp
    source.cpp text_parser.cpp trc_parser.cpp)
target_link_libraries(executor_codec PRIVATE ZLIB::ZLIB)
target_compile_definitions(executor_codec PRIVATE ZLIB_CONST)

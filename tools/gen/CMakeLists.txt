executor_add_module(gen INTERNAL
    a2l.cpp emit_dds_tables.cpp emit_service_tables.cpp interfaces.cpp
    cpp_text.cpp emit.cpp emit_kernels.cpp emit_messages.cpp emit_ports.cpp emit_service.cpp emit_tables.cpp
    emit_task_table.cpp emit_types.cpp generate.cpp names.cpp parameters.cpp ports.cpp present_html.cpp present_svg.cpp
    present_text.cpp protection_literal.cpp)
target_link_libraries(executor_gen PUBLIC executor_analysis)
target_compile_options(executor_gen PRIVATE ${EXECUTOR_BARELY_OPTIMISED})
include(${CMAKE_CURRENT_SOURCE_DIR}/taken_names.cmake)
file(READ can-setup can_setup)
file(CONFIGURE OUTPUT can_setup.inc CONTENT "R\"script(@can_setup@)script\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS can-setup)

add_library(executor_gen_main OBJECT main.cpp present_json.cpp schema.cpp starter.cpp)
executor_set_options(executor_gen_main)
target_link_libraries(executor_gen_main PRIVATE executor_core CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_options(executor_gen_main PRIVATE -O0)
executor_add_program(executor-gen bin $<TARGET_OBJECTS:executor_gen_main>)
target_link_libraries(executor-gen PRIVATE executor_gen)
# For tools/demo, which has no network, and builds a quarter less this way.
executor_add_program(executor-gen-without-onnx libexec $<TARGET_OBJECTS:executor_gen_main>)
set_target_properties(executor-gen-without-onnx PROPERTIES WITHOUT_ONNX ON)
target_link_libraries(executor-gen-without-onnx PRIVATE executor_gen)
set(EXECUTOR_GEN_PROGRAM "" CACHE FILEPATH "An executor-gen of another build, to generate this build's systems with")
add_executable(executor::gen ALIAS executor-gen)
set_target_properties(executor-gen PROPERTIES EXPORT_NAME gen)
install(TARGETS executor-gen EXPORT executor RUNTIME DESTINATION bin)

file(GLOB target_files RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/targets/*/target.yaml ${PROJECT_SOURCE_DIR}/targets/*/toolchain.cmake ${PROJECT_SOURCE_DIR}/targets/*.cmake)
foreach(file IN LISTS target_files)
    configure_file(${PROJECT_SOURCE_DIR}/${file} ${PROJECT_BINARY_DIR}/share/executor/${file} COPYONLY)
endforeach()
file(GLOB_RECURSE starter_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS starter/*)
foreach(file IN LISTS starter_files)
    configure_file(${file} ${PROJECT_BINARY_DIR}/share/executor/${file} COPYONLY)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/executor DESTINATION share)

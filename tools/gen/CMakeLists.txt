executor_add_module(gen INTERNAL
    cpp_text.cpp emit.cpp emit_kernels.cpp emit_messages.cpp emit_ports.cpp emit_tables.cpp emit_types.cpp generate.cpp
    protection_literal.cpp)
target_link_libraries(executor_gen PUBLIC executor_model)
include(${CMAKE_CURRENT_SOURCE_DIR}/macro_names.cmake)

executor_add_program(executor-gen bin main.cpp)
target_link_libraries(executor-gen PRIVATE executor_gen CLI11::CLI11)
executor_compile_quickly(executor-gen)
set(EXECUTOR_GEN_PROGRAM "" CACHE FILEPATH "An executor-gen of another build, to generate this build's systems with")
if(EXECUTOR_GEN_PROGRAM)
    add_executable(executor::gen IMPORTED GLOBAL)
    set_target_properties(executor::gen PROPERTIES IMPORTED_LOCATION ${EXECUTOR_GEN_PROGRAM})
else()
    add_executable(executor::gen ALIAS executor-gen)
endif()
set_target_properties(executor-gen PROPERTIES EXPORT_NAME gen)
install(TARGETS executor-gen EXPORT executor RUNTIME DESTINATION bin)

file(GLOB target_files RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/targets/*/target.yaml)
foreach(file IN LISTS target_files)
    configure_file(${PROJECT_SOURCE_DIR}/${file} ${PROJECT_BINARY_DIR}/share/executor/${file} COPYONLY)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/executor DESTINATION share)

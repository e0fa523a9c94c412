executor_add_module(without_onnx INTERNAL without_onnx.cpp)
target_link_libraries(executor_without_onnx PUBLIC executor_support)

# What reads networks. A program with the property WITHOUT_ONNX does not wait for it to be built.
add_library(executor_network_reader INTERFACE)
if(NOT EXECUTOR_HAS_ONNX)
    target_link_libraries(executor_network_reader INTERFACE executor_without_onnx)
    return()
endif()
# Only a program chooses, or each library on the way to it would wait for the reader.
set(reader $<IF:$<BOOL:$<TARGET_PROPERTY:WITHOUT_ONNX>>,executor_without_onnx,executor_onnx>)
target_link_libraries(executor_network_reader INTERFACE $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${reader}>)

add_library(onnx_schema INTERFACE)
target_compile_definitions(onnx_schema INTERFACE ONNX_ML=1 ONNX_NAMESPACE=onnx)
target_include_directories(onnx_schema SYSTEM INTERFACE ${EXECUTOR_ONNX_INCLUDE_DIR})
target_link_libraries(onnx_schema INTERFACE ${EXECUTOR_ONNX_LIBRARY} protobuf::libprotobuf)

executor_add_module(onnx INTERNAL
    builder.cpp elementwise_operators.cpp encode.cpp fuse.cpp inquiry.cpp lower.cpp node.cpp onnx_file.cpp
    recurrent_operators.cpp reducing_operators.cpp shape_operators.cpp step.cpp tensor.cpp trial.cpp window_operators.cpp
    cuda/emit.cpp cuda/emit_step.cpp cuda/jobs.cpp cuda/kernel.cpp cuda/schedule.cpp cuda/tiling.cpp)
# These search.
set_source_files_properties(cuda/tiling.cpp cuda/schedule.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
target_link_libraries(executor_onnx PUBLIC executor_network PRIVATE onnx_schema)
# Constants are then worked out to the same bits on every machine.
target_compile_options(executor_onnx PRIVATE ${EXECUTOR_BARELY_OPTIMISED} -ffp-contract=off)
target_include_directories(executor_onnx PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
file(READ ${PROJECT_SOURCE_DIR}/src/network/steps.h steps)
file(CONFIGURE OUTPUT steps.inc CONTENT "R\"source(@steps@)source\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/network/steps.h)

set(headers "")
foreach(header tools/network/cuda/serve.h tools/network/cuda/team.h src/network/steps.h gpu/cuda/team_call.hpp include/executor/gpu/kernel.h
        include/executor/gpu/detail/device_gate.hpp include/executor/gpu/detail/mailbox.hpp include/executor/gpu/detail/launch.hpp)
    file(READ ${PROJECT_SOURCE_DIR}/${header} text)
    string(APPEND headers "{\"${header}\", R\"source(${text})source\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
endforeach()
file(CONFIGURE OUTPUT team_headers.inc CONTENT "@headers@" @ONLY)

add_test(NAME Dds.RunsOverTwoNetworkNamespaces COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${PROJECT_BINARY_DIR})
set_tests_properties(Dds.RunsOverTwoNetworkNamespaces PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
if(NOT EXECUTOR_HAS_DDS)
    return()
endif()

set(boards ${PROJECT_SOURCE_DIR}/config/two_boards)
executor_add_scenario(acting ${boards}/scenarios/silent_peer.yaml ${boards}/acting.yaml)
executor_add_scenario(ros_gateway ${PROJECT_SOURCE_DIR}/config/ros_gateway/system.yaml)

executor_add_system(dds_relay CONFIG relay.yaml SOURCES relay_tasks.hpp)
executor_set_options(dds_relay)
set_target_properties(dds_relay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
executor_add_program(raw_peer tests/bin raw_peer.cpp)
target_link_libraries(raw_peer PRIVATE executor_dds ddsc crypto)
target_compile_options(raw_peer PRIVATE -O0)

find_program(EXECUTOR_FASTDDSGEN fastddsgen)
find_library(EXECUTOR_FASTDDS_LIBRARY fastrtps)
if(EXECUTOR_FASTDDSGEN AND EXECUTOR_FASTDDS_LIBRARY AND NOT CMAKE_CROSSCOMPILING)
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/fast_peer.generated)
    set(systems ${boards}/acting.yaml ${PROJECT_SOURCE_DIR}/config/ros_gateway/system.yaml
        ${CMAKE_CURRENT_SOURCE_DIR}/relay.yaml)
    set(sources ${folder}/executor_interfaces.cxx ${folder}/executor_interfacesPubSubTypes.cxx)
    add_custom_command(OUTPUT ${sources}
        COMMAND executor-gen interfaces ${systems} -o ${folder}
        COMMAND ${EXECUTOR_FASTDDSGEN} -replace -d ${folder} ${folder}/executor_interfaces.idl >${folder}/log
        DEPENDS executor-gen ${systems})
    add_executable(fast_peer fast_peer.cpp ${sources})
    target_include_directories(fast_peer SYSTEM PRIVATE ${folder})
    target_link_libraries(fast_peer PRIVATE fastrtps fastcdr)
    target_compile_options(fast_peer PRIVATE -O0)
    set_target_properties(fast_peer PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF UNITY_BUILD ON
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endif()

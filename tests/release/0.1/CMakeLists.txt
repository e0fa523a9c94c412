# A user's project, written against release 0.1. Nothing in this folder is ever edited.
cmake_minimum_required(VERSION 3.22)
project(release_0_1 CXX)

find_package(executor REQUIRED)
enable_testing()
add_subdirectory(starter)

set(cw examples/collision_warning)
executor_add_system(collision_warning CONFIG config/collision_warning/system.yaml SOURCES ${cw}/tasks.hpp ${cw}/risk_kernels.h)
file(GLOB scenarios config/collision_warning/scenarios/*.yaml)
executor_add_scenario(collision_warning ${scenarios} config/collision_warning/system.yaml OPTIONS --set predict.futures=256)
add_executable(watch_risk ${cw}/watch_risk.cpp)
target_link_libraries(watch_risk PRIVATE collision_warning_headers iceoryx_posh::iceoryx_posh)

executor_add_system(gateway CONFIG config/gateway/system.yaml)

set(rc examples/radar_cube)
executor_add_system(radar_cube CONFIG config/radar_cube/system.yaml SOURCES ${rc}/tasks.hpp ${rc}/radar_kernels.h)
add_executable(cube_producer ${rc}/cube_producer.cpp)
target_link_libraries(cube_producer PRIVATE radar_cube_headers iceoryx_posh::iceoryx_posh)

foreach(name gpu_basic gpu_device_query gpu_multi_device gpu_opencl gpu_placement)
    add_executable(${name} examples/api/${name}.cpp)
    target_link_libraries(${name} PRIVATE executor::executor)
    add_test(NAME ${name} COMMAND ${name})
endforeach()

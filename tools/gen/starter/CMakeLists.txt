cmake_minimum_required(VERSION 3.22)
project(starter VERSION 0.1.0 LANGUAGES CXX)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

set(EXECUTOR_REPOSITORY "" CACHE STRING "A git URL to build executor from, in place of an installed one")
if(EXECUTOR_REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(executor GIT_REPOSITORY ${EXECUTOR_REPOSITORY} GIT_TAG main)
    FetchContent_MakeAvailable(executor)
else()
    find_package(executor REQUIRED)
endif()

executor_add_system(starter CONFIG system.yaml SOURCES tasks.hpp)
executor_add_package(starter)

enable_testing()
executor_add_scenario(starter test/overspeed.yaml system.yaml)

# In virtual time, the same log gives the same frames on every run.
add_test(NAME replay COMMAND starter --replay ${PROJECT_SOURCE_DIR}/test/drive.log --record-sent sent.log)
add_test(NAME sent_frames COMMAND ${CMAKE_COMMAND} -E compare_files sent.log ${PROJECT_SOURCE_DIR}/test/expected.log)
set_tests_properties(replay PROPERTIES FIXTURES_SETUP replayed)
set_tests_properties(sent_frames PROPERTIES FIXTURES_REQUIRED replayed)

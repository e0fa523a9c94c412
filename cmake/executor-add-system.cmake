# executor_add_system(<name> CONFIG <yaml> [NO_MAIN] [SOURCES <file>...])
#
# Makes the program <name> from a system file. With NO_MAIN, one of SOURCES has the main. Among SOURCES:
#   *kernels.h   portable kernels, compiled for every backend
#   *.hpp, *.h   headers that declare the tasks' classes
#   *.cu         compiled where executor has CUDA, and left out elsewhere
#   the rest     compiled as usual
# <name> is an ordinary target. Other programs get "gen/types.h" and "gen/messages.hpp" by linking <name>_headers.
function(executor_add_system name)
    add_executable(${name})
    _executor_add_system_code(${name} ${ARGN})
    if(NOT NO_MAIN IN_LIST ARGN)
        target_sources(${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.generated/gen/main.cpp)
    endif()
endfunction()

# executor_add_task_test(<system> [NAME <program>] SOURCES <file>...)
#
# Makes a GoogleTest program, by default <system>_tests, that has the system's generated Testers, and adds it to CTest.
# SOURCES has the tests, and each .cpp of the tasks that they need.
function(executor_add_task_test system)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "NAME" "SOURCES")
    if(NOT TARGET ${system}_headers OR NOT test_SOURCES OR test_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "usage, after executor_add_system(): executor_add_task_test(<system> SOURCES <file>...)")
    endif()
    find_package(GTest QUIET)
    if(NOT TARGET GTest::gtest_main)
        message(FATAL_ERROR "executor_add_task_test(${system}) needs GoogleTest. Install libgtest-dev.")
    endif()
    if(NOT test_NAME)
        set(test_NAME ${system}_tests)
    endif()
    add_executable(${test_NAME} ${test_SOURCES})
    target_link_libraries(${test_NAME} PRIVATE ${system}_headers executor::executor GTest::gtest_main)
    target_compile_options(${test_NAME} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
    add_test(NAME ${test_NAME} COMMAND ${test_NAME})
endfunction()

# Adds a system's tables and tasks, with no main, to a program that exists.
function(_executor_add_system_code name)
    cmake_parse_arguments(PARSE_ARGV 1 system "NO_MAIN" "CONFIG" "SOURCES")
    if(NOT system_CONFIG OR system_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "usage: executor_add_system(${name} CONFIG <yaml> [SOURCES <file>...])")
    endif()
    cmake_path(ABSOLUTE_PATH system_CONFIG NORMALIZE)
    if(NOT EXISTS "${system_CONFIG}")
        message(FATAL_ERROR "executor_add_system(${name}): there is no file ${system_CONFIG}; check CONFIG")
    endif()
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.generated)
    set(stamp ${folder}/generated.stamp)

    cmake_path(GET system_CONFIG PARENT_PATH config_folder)
    set(include_folders ${CMAKE_CURRENT_SOURCE_DIR} ${config_folder})
    set(arguments)
    set(cuda_sources)
    foreach(source IN LISTS system_SOURCES)
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        if(source MATCHES "\\.cu$")
            list(APPEND cuda_sources ${source})
            continue()
        endif()
        target_sources(${name} PRIVATE ${source})
        if(source MATCHES "\\.(h|hh|hpp|hxx)$")
            cmake_path(GET source PARENT_PATH header_folder)
            list(APPEND include_folders ${header_folder})
            list(APPEND arguments --header ${source})
        endif()
        if(source MATCHES "kernels\\.h$")
            list(APPEND cuda_sources ${folder}/gen/kernels.cu)
        endif()
    endforeach()
    list(REMOVE_DUPLICATES include_folders)
    list(REMOVE_DUPLICATES cuda_sources)
    foreach(include_folder IN LISTS include_folders)
        list(APPEND arguments -I ${include_folder})
    endforeach()
    set(nvcc)
    if(NOT _EXECUTOR_WITHOUT_NETWORK_KERNELS)
        _executor_nvcc_command(nvcc)
    endif()
    if(nvcc)
        separate_arguments(user_flags UNIX_COMMAND "${CMAKE_CUDA_FLAGS}")
        list(APPEND nvcc ${user_flags})
    endif()
    list(TRANSFORM nvcc PREPEND --nvcc=)

    set(generator executor::gen)
    if(_EXECUTOR_GENERATOR)
        set(generator ${_EXECUTOR_GENERATOR})
    endif()
    if(EXECUTOR_GEN_PROGRAM)
        set(generator ${EXECUTOR_GEN_PROGRAM})
    elseif(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
        message(FATAL_ERROR "A cross-build needs an executor-gen that runs here. Set EXECUTOR_GEN_PROGRAM to its path.")
    endif()
    set(generated types.h messages.hpp system.hpp tables.cpp main.cpp kernels.cu link.txt)
    list(TRANSFORM generated PREPEND ${folder}/gen/)
    add_custom_command(
        OUTPUT ${stamp}
        BYPRODUCTS ${generated}
        COMMAND ${generator} generate ${system_CONFIG} -o ${folder} --program ${name} ${arguments} ${nvcc}
        DEPENDS ${generator} ${system_CONFIG}
        DEPFILE ${folder}/generated.d
        COMMENT "Generating the system ${name}"
        VERBATIM)
    add_custom_target(${name}_generate DEPENDS ${stamp})

    add_library(${name}_headers INTERFACE)
    add_dependencies(${name}_headers ${name}_generate)
    target_compile_features(${name}_headers INTERFACE cxx_std_20)
    target_include_directories(${name}_headers INTERFACE
        ${folder} ${include_folders} $<TARGET_PROPERTY:executor::executor,INTERFACE_INCLUDE_DIRECTORIES>)

    target_sources(${name} PRIVATE ${folder}/gen/tables.cpp)
    set_source_files_properties(${folder}/gen/tables.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_link_libraries(${name} PRIVATE ${name}_headers executor::executor)
    target_link_options(${name} PRIVATE @${folder}/gen/link.txt)  # the libraries that only its file can name
    # With no build type CMake does not optimise, and no budget would hold.
    if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
        target_compile_options(${name} BEFORE PRIVATE $<$<AND:$<CONFIG:>,$<COMPILE_LANGUAGE:CXX>>:-O2>)
    endif()
    # The host's kernels then round as the other backends' do, on Arm as on x86.
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
    foreach(source IN LISTS cuda_sources)
        _executor_add_cuda_source(${name} ${source} ${name}_generate)
    endforeach()
endfunction()

# How this project's own libraries and programs are built.

# In a user's project, the choice of these is the user's.
if(PROJECT_IS_TOP_LEVEL)
    find_program(EXECUTOR_CCACHE ccache)
    if(EXECUTOR_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
        # Without these settings, it caches nothing that uses a precompiled header, and hashes that for each source.
        set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
            CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 CCACHE_INODECACHE=1 ${EXECUTOR_CCACHE})
    endif()
    # GCC otherwise spends a seventh of its time collecting its own garbage.
    add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>)
    include(CheckLinkerFlag)
    check_linker_flag(CXX -fuse-ld=mold EXECUTOR_HAS_MOLD)
    if(EXECUTOR_HAS_MOLD)
        # With the C++ library first, mold takes no unused object from an archive for a std::string function in it.
        add_link_options(-fuse-ld=mold -lstdc++)
    endif()
endif()

function(executor_set_options target)
    target_compile_features(${target} PUBLIC cxx_std_20)
    set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
    # A target's sources are compiled as one, since most of a build's time goes into the templates that they share.
    # So their file-local names must differ.
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${EXECUTOR_UNITY} UNITY_BUILD_BATCH_SIZE 0)
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)  # it takes each for a header
    if(EXECUTOR_STRICT)
        target_compile_options(${target} PRIVATE
            -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wold-style-cast -Wnon-virtual-dtor
            -Woverloaded-virtual -Wdouble-promotion -Wformat=2 -Wimplicit-fallthrough -Werror
            # GCC 12 sees overlapping copies in std::string's operator+ that are not there.
            $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
    endif()
endfunction()

# For code whose speed no one notices, since it is most of a first build's time.
function(executor_compile_quickly target)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
    # From version 13, GCC refuses a header that was precompiled with -O3, and warns of it.
    get_target_property(precompiled ${target} PRECOMPILE_HEADERS_REUSE_FROM)
    if(precompiled AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
        set_target_properties(${target} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
        target_compile_options(${target} PRIVATE "SHELL:-include ${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp")
    endif()
endfunction()

# For what runs once on a little data. It takes a quarter less time to compile than the above.
set(EXECUTOR_BARELY_OPTIMISED $<$<CONFIG:Release>:-Og>)

# For sources that run once, and instantiate a large library.
function(executor_skip_optimising)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# executor_add_module(<name> [INTERNAL] <sources>...): the library executor_<name>, installed unless INTERNAL.
# Private headers are included by their path from the project's root.
function(executor_add_module name)
    cmake_parse_arguments(PARSE_ARGV 1 module "INTERNAL" "" "")
    add_library(executor_${name} STATIC ${module_UNPARSED_ARGUMENTS})
    executor_set_options(executor_${name})
    target_include_directories(executor_${name} PUBLIC
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
    if(name STREQUAL core)
        target_precompile_headers(executor_core PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp)
    else()
        target_precompile_headers(executor_${name} REUSE_FROM executor_core)
    endif()
    if(module_INTERNAL)
        executor_compile_quickly(executor_${name})
    else()
        set_target_properties(executor_${name} PROPERTIES EXPORT_NAME detail_${name})
        install(TARGETS executor_${name} EXPORT executor)
    endif()
endfunction()

# executor_add_program(<name> <folder under the build tree> <sources>...)
function(executor_add_program name folder)
    add_executable(${name} ${ARGN})
    executor_set_options(${name})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
endfunction()

# HIP and SYCL. They are off unless asked for, so a missing toolchain is an error.

if(EXECUTOR_ENABLE_GPU AND EXECUTOR_ENABLE_HIP)
    set(EXECUTOR_HAS_HIP ON)
    set(EXECUTOR_HIP_PLATFORM amd CACHE STRING "HIP's platform: amd or nvidia")
    find_path(EXECUTOR_HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
    if(EXECUTOR_HIP_PLATFORM STREQUAL amd)
        find_library(EXECUTOR_HIP_LIBRARY amdhip64 HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES lib)
    elseif(NOT EXECUTOR_HIP_PLATFORM STREQUAL nvidia OR NOT EXECUTOR_HAS_CUDA)
        message(FATAL_ERROR "EXECUTOR_HIP_PLATFORM must be amd, or nvidia together with the CUDA backend.")
    endif()
    if(NOT EXECUTOR_HIP_INCLUDE_DIR OR (EXECUTOR_HIP_PLATFORM STREQUAL amd AND NOT EXECUTOR_HIP_LIBRARY))
        message(FATAL_ERROR "HIP was not found. Install libamdhip64-dev, or set ROCM_PATH.")
    endif()
    string(TOUPPER __HIP_PLATFORM_${EXECUTOR_HIP_PLATFORM}__ EXECUTOR_HIP_DEFINITION)
endif()

if(EXECUTOR_ENABLE_GPU AND EXECUTOR_ENABLE_SYCL)
    set(EXECUTOR_HAS_SYCL ON)
    find_program(EXECUTOR_SYCL_COMPILER icpx)
    if(NOT EXECUTOR_SYCL_COMPILER)
        message(FATAL_ERROR "DPC++ was not found. Set EXECUTOR_SYCL_COMPILER to its icpx; docs/devices.md says where to get it.")
    endif()
endif()

# Makes lib<name>.so from one SYCL source, for <target> and the rest of a g++ build to link. Its path goes to <result>.
function(executor_add_sycl_library target name source result)
    set(library ${CMAKE_CURRENT_BINARY_DIR}/lib${name}.so)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET EXECUTOR_SYCL_COMPILER PARENT_PATH programs)
    cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH gcc_programs)
    add_custom_command(
        OUTPUT ${library}
        COMMAND ${EXECUTOR_SYCL_COMPILER} --gcc-toolchain=${gcc_programs}/.. -fsycl -std=c++20 -O2 -fPIC -shared
            -Wall -Wextra $<$<BOOL:${EXECUTOR_STRICT}>:-Werror> -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include
            -MD -MF ${library}.d -MT ${library} ${source} -Wl,-soname,lib${name}.so -Wl,-rpath,${programs}/../lib -o ${library}
        DEPENDS ${source}
        DEPFILE ${library}.d
        COMMENT "Compiling SYCL library ${name}"
        COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(${name} DEPENDS ${library})
    add_dependencies(${target} ${name})
    set(${result} ${library} PARENT_SCOPE)
endfunction()

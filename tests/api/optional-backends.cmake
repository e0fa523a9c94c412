# Adds HIP and SYCL to the backend suite.

if(EXECUTOR_HAS_HIP)
    target_compile_definitions(api_tests PRIVATE EXECUTOR_HAS_HIP ${EXECUTOR_HIP_DEFINITION})
    if(EXECUTOR_HIP_PLATFORM STREQUAL nvidia)
        target_include_directories(api_tests SYSTEM PRIVATE ${EXECUTOR_HIP_INCLUDE_DIR})
        _executor_add_cuda_source(api_tests api/hip_kernels.cu)
    else()
        find_program(EXECUTOR_HIP_COMPILER hipcc HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES bin REQUIRED)
        set(EXECUTOR_HIP_ARCHITECTURE gfx90a CACHE STRING "The AMD GPU that the tests' kernels are compiled for")
        add_custom_command(
            OUTPUT hip_kernels.o
            COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd
                ${EXECUTOR_HIP_COMPILER} -std=c++20 -O2 -fPIC --offload-arch=${EXECUTOR_HIP_ARCHITECTURE}
                -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include -MD -MF hip_kernels.o.d
                -c ${CMAKE_CURRENT_LIST_DIR}/hip_kernels.cu -o hip_kernels.o
            DEPENDS ${CMAKE_CURRENT_LIST_DIR}/hip_kernels.cu
            DEPFILE hip_kernels.o.d
            VERBATIM)
        target_sources(api_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/hip_kernels.o)
    endif()
endif()

if(EXECUTOR_HAS_SYCL)
    executor_add_sycl_library(api_tests sycl_kernels api/sycl_kernels.cpp library)
    target_compile_definitions(api_tests PRIVATE EXECUTOR_HAS_SYCL)
    target_link_libraries(api_tests PRIVATE ${library})
endif()

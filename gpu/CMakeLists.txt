executor_add_module(gpu
    backends.cpp gate_layout.cpp gpu.cpp recording.cpp stage.cpp stage_bench.cpp
    memory/allocator.cpp memory/memory_pool.cpp
    executor/device_executor.cpp executor/gpu_executor.cpp executor/memory_manager.cpp executor/opencl_program.cpp
    executor/stream.cpp executor/streams.cpp
    host/host_device.cpp host/host_queue.cpp cuda/cuda_loader.cpp)
set_source_files_properties(stage_bench.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(executor_gpu PUBLIC executor_rt PRIVATE ${CMAKE_DL_LIBS})

if(EXECUTOR_HAS_CUDA)
    target_sources(executor_gpu PRIVATE
        cuda/cuda_device.cpp cuda/cuda_pass.cpp cuda/cuda_queue.cpp cuda/cuda_stream.cpp cuda/cuda_team.cpp
        cuda/partitions.cpp)
    _executor_add_cuda_source(executor_gpu cuda/gate.cu)
    target_compile_definitions(executor_gpu PRIVATE EXECUTOR_HAS_CUDA)
    # The static runtime looks for the driver only when it is first used.
    target_link_libraries(executor_gpu PUBLIC CUDA::cudart_static)
endif()

if(EXECUTOR_HAS_OPENCL)
    target_sources(executor_gpu PRIVATE
        opencl/opencl_api.cpp opencl/opencl_build.cpp opencl/opencl_compile.cpp opencl/opencl_device.cpp
        opencl/opencl_memory.cpp opencl/opencl_queue.cpp opencl/opencl_stream.cpp opencl/stage_source.cpp)
    target_compile_definitions(executor_gpu PRIVATE EXECUTOR_HAS_OPENCL)
    target_include_directories(executor_gpu SYSTEM PRIVATE ${EXECUTOR_OPENCL_INCLUDE_DIR})
endif()

if(EXECUTOR_HAS_HIP)
    target_sources(executor_gpu PRIVATE hip/hip_device.cpp)
    set_source_files_properties(hip/hip_device.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_compile_definitions(executor_gpu PRIVATE EXECUTOR_HAS_HIP ${EXECUTOR_HIP_DEFINITION})
    target_include_directories(executor_gpu SYSTEM PRIVATE ${EXECUTOR_HIP_INCLUDE_DIR})
    if(EXECUTOR_HIP_PLATFORM STREQUAL amd)
        target_link_libraries(executor_gpu PRIVATE ${EXECUTOR_HIP_LIBRARY})
    endif()
endif()

if(EXECUTOR_HAS_SYCL)
    executor_add_sycl_library(executor_gpu executor_sycl sycl/sycl_device.cpp library)
    target_compile_definitions(executor_gpu PRIVATE EXECUTOR_HAS_SYCL)
    target_link_libraries(executor_gpu INTERFACE $<BUILD_INTERFACE:${library}>
        $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/libexecutor_sycl.so>)
    install(FILES ${library} DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

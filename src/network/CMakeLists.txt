executor_add_module(network cpu_network.cpp network_task.cpp program.cpp)
target_link_libraries(executor_network PUBLIC executor_gpu)
# These let the compiler turn loops with comparisons and roots into vector code. They change no NaN and no infinity.
set_source_files_properties(cpu_network.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON
    COMPILE_OPTIONS "-fopenmp-simd;-fno-trapping-math;-fno-math-errno;-ffp-contract=fast;$<$<CONFIG:Release>:-O2>")
if(EXECUTOR_HAS_CUDA)
    target_compile_definitions(executor_network PRIVATE EXECUTOR_HAS_CUDA)
    _executor_add_cuda_source(executor_network steps.cu)
endif()

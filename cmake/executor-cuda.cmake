# CUDA sources are compiled by a custom command. CMake's CUDA language would have to be enabled at the top of every
# user's project, and knows C++20 only from CMake 3.25.2.

set(_executor_architectures 75-virtual 87-real 90-real)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64 AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13)
    list(APPEND _executor_architectures 110-real)  # Thor
endif()
set(EXECUTOR_CUDA_ARCHITECTURES "${_executor_architectures}" CACHE STRING
    "Compute capabilities to compile for, written as for CMAKE_CUDA_ARCHITECTURES")
if(EXECUTOR_HAS_CUDA)
    set_property(GLOBAL PROPERTY EXECUTOR_NVCC ${CUDAToolkit_NVCC_EXECUTABLE})
endif()

# Sets <variable> to nvcc with its host compiler and architectures; without CUDA, to nothing.
function(_executor_nvcc_command variable)
    get_property(command GLOBAL PROPERTY EXECUTOR_NVCC)
    if(command)
        list(APPEND command -ccbin=${CMAKE_CXX_COMPILER})
        foreach(architecture IN LISTS EXECUTOR_CUDA_ARCHITECTURES)
            string(REGEX MATCH "^[0-9]+[a-z]?" number ${architecture})
            if(NOT architecture MATCHES "-virtual$")
                list(APPEND command -gencode=arch=compute_${number},code=sm_${number})
            endif()
            if(NOT architecture MATCHES "-real$")
                list(APPEND command -gencode=arch=compute_${number},code=compute_${number})
            endif()
        endforeach()
    endif()
    set(${variable} "${command}" PARENT_SCOPE)
endfunction()

# Adds <source> to <target>, or does nothing without CUDA. Further arguments are files to wait for.
function(_executor_add_cuda_source target source)
    _executor_nvcc_command(nvcc)
    if(NOT nvcc)
        return()
    endif()
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME name)
    string(MD5 tag "${source}")
    string(SUBSTRING ${tag} 0 8 tag)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}-${tag}-${name}.o)

    set(flags -std=c++20 -O3 -Xcompiler=-fPIC)
    # Without fused multiply-adds, a portable kernel's arithmetic gives the same bits on every backend.
    list(APPEND flags --fmad=false -Xcompiler=-ffp-contract=off)
    if(EXECUTOR_STRICT)
        list(APPEND flags --Werror=all-warnings -Xcompiler=-Wall,-Wextra)
    endif()
    separate_arguments(user_flags UNIX_COMMAND "${CMAKE_CUDA_FLAGS}")

    set(folders "$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>>")
    set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
    add_custom_command(
        OUTPUT ${object}
        COMMAND ${nvcc} ${flags} ${user_flags}
            "$<$<BOOL:${folders}>:-I$<JOIN:$<FILTER:${folders},EXCLUDE,^/usr/include$>,;-I>>"
            "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
            -MD -MF ${object}.d -c ${source} -o ${object}
        DEPENDS ${source} ${ARGN}
        DEPFILE ${object}.d
        COMMENT "Compiling CUDA source ${name} of ${target}"
        COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE ${object})
endfunction()

# What the toolchain files of 64-bit Arm boards share. They set EXECUTOR_ARM_FLAGS first.
# EXECUTOR_SYSROOT, a CMake or environment variable, is a folder with the board's libraries and headers.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
# JetPack 6 has GCC 11.
find_program(CMAKE_CXX_COMPILER NAMES aarch64-linux-gnu-g++-11 aarch64-linux-gnu-g++ REQUIRED)

set(EXECUTOR_SYSROOT "$ENV{EXECUTOR_SYSROOT}" CACHE PATH "The board's libraries and headers")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES EXECUTOR_SYSROOT)
if(NOT IS_DIRECTORY "${EXECUTOR_SYSROOT}/usr/lib/aarch64-linux-gnu")
    message(FATAL_ERROR "EXECUTOR_SYSROOT '${EXECUTOR_SYSROOT}' has no usr/lib/aarch64-linux-gnu. "
                        "Name a copy of the board's root, or let tools/cross make one.")
endif()
set(CMAKE_SYSROOT ${EXECUTOR_SYSROOT})
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

set(libraries ${EXECUTOR_SYSROOT}/lib/aarch64-linux-gnu:${EXECUTOR_SYSROOT}/usr/lib/aarch64-linux-gnu)
set(CMAKE_CXX_FLAGS_INIT "${EXECUTOR_ARM_FLAGS} -Wno-psabi")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,-rpath-link,${libraries}")

find_program(EXECUTOR_QEMU qemu-aarch64)
if(EXECUTOR_QEMU)
    set(CMAKE_CROSSCOMPILING_EMULATOR ${EXECUTOR_QEMU} -L ${EXECUTOR_SYSROOT})
endif()

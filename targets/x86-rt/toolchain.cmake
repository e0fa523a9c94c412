include(${CMAKE_CURRENT_LIST_DIR}/../x86-generic/toolchain.cmake)

# A message or signal may be named like a macro of the C library, such as EBUSY or M_PI. Only the compiler knows all
# that generated code sees, so it is asked. Macros that take arguments, or that stand for themselves, do no harm.
set(probe ${CMAKE_CURRENT_BINARY_DIR}/macro_probe.cpp)
file(WRITE ${probe} "#include <executor/runtime/detail/adapters.hpp>\n#include <executor/gpu/stage.hpp>\n")
execute_process(
    COMMAND ${CMAKE_CXX_COMPILER} -std=gnu++20 -dM -E -I ${PROJECT_SOURCE_DIR}/include ${probe}
    OUTPUT_VARIABLE definitions COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "#define [A-Za-z][A-Za-z0-9_]* [A-Za-z0-9_]*" definitions "${definitions}")
list(SORT definitions)
set(names "")
foreach(definition IN LISTS definitions)
    string(REGEX MATCH "^#define ([^ ]+) (.*)" matched "${definition}")
    if(NOT CMAKE_MATCH_1 STREQUAL CMAKE_MATCH_2)
        string(APPEND names "\" ${CMAKE_MATCH_1}\"\n")
    endif()
endforeach()
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/macro_names.inc CONTENT "${names}\" \"\n")
target_include_directories(executor_gen PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# executor_add_scenario(<system> <file>... [OPTIONS <flag>...])
#
# Makes each scenario a CTest test, named <system>.<file's stem>, against the program of executor_add_system(<system>).
# The system's own file stands for the scenarios that are derived from it. OPTIONS go to `executor-hil run`.
# Reports, and the logs of failures, are in scenarios/ of the current build folder.

function(executor_add_scenario system)
    cmake_parse_arguments(PARSE_ARGV 1 scenario "" "" "OPTIONS")
    if(NOT TARGET ${system} OR NOT scenario_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "usage, after executor_add_system(${system} ...): "
                            "executor_add_scenario(${system} <file>... [OPTIONS <flag>...])")
    endif()
    set(folder ${CMAKE_CURRENT_BINARY_DIR}/scenarios)
    file(MAKE_DIRECTORY ${folder})
    foreach(file IN LISTS scenario_UNPARSED_ARGUMENTS)
        cmake_path(ABSOLUTE_PATH file NORMALIZE)
        if(NOT EXISTS "${file}")
            message(FATAL_ERROR "executor_add_scenario(${system}): there is no file ${file}")
        endif()
        cmake_path(GET file STEM LAST_ONLY stem)
        set(name ${system}.${stem})
        add_test(NAME ${name} COMMAND executor::hil run ${file} --program $<TARGET_FILE:${system}> --logs ${folder}
            --junit ${folder}/${name}.xml --html ${folder}/${name}.html ${scenario_OPTIONS})
        set_tests_properties(${name} PROPERTIES
            SKIP_REGULAR_EXPRESSION "scenarios?: [0-9]+ passed, 0 failed, ([1-9][0-9]* skipped|0 skipped, )")
        if("--socketcan" IN_LIST scenario_OPTIONS OR "--ecu" IN_LIST scenario_OPTIONS)
            set_tests_properties(${name} PROPERTIES RESOURCE_LOCK socketcan)
        endif()
    endforeach()
endfunction()

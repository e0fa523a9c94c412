foreach(file ${CMAKE_CURRENT_SOURCE_DIR}/test_rig.py ${CMAKE_CURRENT_SOURCE_DIR}/test_bus.py
        ${CMAKE_CURRENT_SOURCE_DIR}/test_plugin.py ${PROJECT_SOURCE_DIR}/examples/cruise/test_following.py)
    cmake_path(GET file STEM name)
    add_test(NAME Python.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${PROJECT_BINARY_DIR} ${file})
    set_tests_properties(Python.${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
endforeach()

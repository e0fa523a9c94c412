# The public targets, and what find_package(executor) finds. The libraries are static, so a program gets only those
# that it calls.

# executor::api is the run-time API alone, and executor::executor also has the runtime of generated systems.
foreach(target executor_api executor)
    string(REPLACE executor_ "" name ${target})
    add_library(${target} INTERFACE)
    add_library(executor::${name} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    target_compile_features(${target} INTERFACE cxx_std_20)
    target_include_directories(${target} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${target} INTERFACE $<LINK_ONLY:executor_placement>)
    install(TARGETS ${target} EXPORT executor)
endforeach()
target_link_libraries(executor INTERFACE $<LINK_ONLY:executor_features> $<LINK_ONLY:executor_network>)
if(EXECUTOR_HAS_DDS)
    target_link_libraries(executor INTERFACE $<LINK_ONLY:executor_bridge>)
    target_compile_definitions(executor INTERFACE EXECUTOR_HAS_DDS)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/executor)
include(CMakePackageConfigHelpers)
configure_package_config_file(cmake/executor-config.cmake.in executor-config.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(executor-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(EXPORT executor NAMESPACE executor:: FILE executor-targets.cmake DESTINATION ${package_folder})
install(DIRECTORY include/executor DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES
    ${PROJECT_BINARY_DIR}/executor-config.cmake ${PROJECT_BINARY_DIR}/executor-config-version.cmake
    cmake/executor-add-package.cmake cmake/executor-add-scenario.cmake
    cmake/executor-add-system.cmake cmake/executor-cuda.cmake
    DESTINATION ${package_folder})

# The target executor::executor, and what find_package(executor) finds.

add_library(executor INTERFACE)
add_library(executor::executor ALIAS executor)
target_compile_features(executor INTERFACE cxx_std_20)
target_include_directories(executor INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# The libraries are static, so a program gets only those that it calls.
target_link_libraries(executor INTERFACE $<LINK_ONLY:executor_placement>)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/executor)
include(CMakePackageConfigHelpers)
configure_package_config_file(cmake/executor-config.cmake.in executor-config.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(executor-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS executor EXPORT executor)
install(EXPORT executor NAMESPACE executor:: FILE executor-targets.cmake DESTINATION ${package_folder})
install(DIRECTORY include/executor DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES
    ${PROJECT_BINARY_DIR}/executor-config.cmake ${PROJECT_BINARY_DIR}/executor-config-version.cmake
    cmake/executor-add-package.cmake cmake/executor-add-scenario.cmake
    cmake/executor-add-system.cmake cmake/executor-cuda.cmake
    DESTINATION ${package_folder})

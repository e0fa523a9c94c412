# executor_add_package(<system> [VERSION <version>] [MAINTAINER <text>])
#
# Adds the target <system>_package, which has CPack make a .deb in the build folder: the program of
# executor_add_system(<system>), its systemd units, and the set-up of its user and its CAN interfaces.

# Debian's name for the processor that is built for.
function(_executor_debian_architecture variable)
    string(REPLACE x86_64 amd64 name "${CMAKE_SYSTEM_PROCESSOR}")
    string(REPLACE aarch64 arm64 name "${name}")
    set(${variable} ${name} PARENT_SCOPE)
endfunction()

function(executor_add_package system)
    cmake_parse_arguments(PARSE_ARGV 1 package "" "VERSION;MAINTAINER" "")
    if(NOT TARGET ${system} OR package_UNPARSED_ARGUMENTS OR NOT system MATCHES "^[A-Za-z][A-Za-z0-9_-]+$")
        message(FATAL_ERROR "usage, after executor_add_system(${system} ...), whose name has letters, digits, _ and -: "
                            "executor_add_package(${system} [VERSION <version>] [MAINTAINER <text>])")
    endif()
    foreach(fallback IN ITEMS "${PROJECT_VERSION}" 0.1.0)
        if(NOT package_VERSION)
            set(package_VERSION ${fallback})
        endif()
    endforeach()
    if(NOT package_MAINTAINER)
        set(package_MAINTAINER "The developers of ${system}")
    endif()

    set(files ${CMAKE_CURRENT_BINARY_DIR}/${system}.generated/deploy)
    install(TARGETS ${system} RUNTIME DESTINATION bin COMPONENT ${system} EXCLUDE_FROM_ALL)
    install(FILES ${files}/${system}.service ${files}/${system}-can.service
        DESTINATION lib/systemd/system COMPONENT ${system} EXCLUDE_FROM_ALL)
    install(PROGRAMS ${files}/can-setup DESTINATION lib/${system} COMPONENT ${system} EXCLUDE_FROM_ALL)

    string(TOLOWER ${system} name)
    string(REPLACE _ - name ${name})
    _executor_debian_architecture(architecture)
    # dpkg can name the libraries' packages only for a program of its own machine.
    set(finds_libraries ON)
    if(CMAKE_CROSSCOMPILING)
        set(finds_libraries OFF)
    endif()
    set(config ${CMAKE_CURRENT_BINARY_DIR}/${system}-cpack.cmake)
    file(CONFIGURE OUTPUT ${config} @ONLY CONTENT [===[
set(CPACK_GENERATOR DEB)
set(CPACK_CMAKE_GENERATOR "@CMAKE_GENERATOR@")
set(CPACK_INSTALL_CMAKE_PROJECTS [=[@CMAKE_CURRENT_BINARY_DIR@;@system@;@system@;/]=])
set(CPACK_PACKAGE_NAME @name@)
set(CPACK_PACKAGE_VERSION @package_VERSION@)
set(CPACK_PACKAGE_FILE_NAME @name@)
set(CPACK_PACKAGE_DESCRIPTION "The realtime system @system@, as a systemd service")
set(CPACK_PACKAGE_CONTACT [=[@package_MAINTAINER@]=])
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE @architecture@)
file(READ [=[@files@/depends]=] further)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "iproute2, passwd${further}")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS @finds_libraries@)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA [=[@files@/postinst;@files@/prerm]=])
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
]===])
    add_custom_target(${system}_package COMMAND ${CMAKE_CPACK_COMMAND} --config ${config} -B ${CMAKE_BINARY_DIR} VERBATIM)
    add_dependencies(${system}_package ${system})
endfunction()

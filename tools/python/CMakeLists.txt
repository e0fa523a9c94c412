# The package as pip would install it, so that pytest and python-can find its entry points.
set(packages lib/python3/dist-packages)
set(record executor_hil-${PROJECT_VERSION}.dist-info)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} executor_hil/*.py executor_hil/py.typed)
foreach(module IN LISTS modules)
    configure_file(${module} ${PROJECT_BINARY_DIR}/${packages}/${module} COPYONLY)
endforeach()
configure_file(entry_points.txt ${PROJECT_BINARY_DIR}/${packages}/${record}/entry_points.txt COPYONLY)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/${packages}/${record}/METADATA
    CONTENT "Metadata-Version: 2.1\nName: executor-hil\nVersion: ${PROJECT_VERSION}\n")
install(FILES ${modules} DESTINATION ${packages}/executor_hil)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${packages}/${record} DESTINATION ${packages})

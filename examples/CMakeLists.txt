add_subdirectory(collision_warning)
add_subdirectory(api)
add_subdirectory(gateway)
add_subdirectory(radar_cube)

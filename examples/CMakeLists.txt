add_subdirectory(collision_warning)
add_subdirectory(api)

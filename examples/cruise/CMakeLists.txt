executor_add_system(cruise CONFIG ${PROJECT_SOURCE_DIR}/config/cruise/system.yaml SOURCES tasks.hpp)
executor_set_options(cruise)
set_target_properties(cruise PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

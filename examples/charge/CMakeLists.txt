executor_add_system(charge CONFIG ${PROJECT_SOURCE_DIR}/config/charge/system.yaml SOURCES tasks.hpp)
executor_set_options(charge)
set_target_properties(charge PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

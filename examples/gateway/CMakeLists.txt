executor_add_system(gateway CONFIG ${PROJECT_SOURCE_DIR}/config/gateway/system.yaml)
executor_set_options(gateway)
set_target_properties(gateway PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

add_executable(sample_data sample_data.cpp)
set_target_properties(sample_data PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
target_link_libraries(sample_data PRIVATE hone_data)

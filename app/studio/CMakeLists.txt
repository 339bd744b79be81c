add_executable(hone-studio main.cpp)
target_compile_definitions(hone-studio PRIVATE HONE_VERSION="${PROJECT_VERSION}")
target_link_libraries(hone-studio PRIVATE hone_ui)
add_dependencies(programs hone-studio)

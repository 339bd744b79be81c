file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(hone_ui STATIC ${sources})
set_target_properties(hone_ui PROPERTIES AUTOMOC ON)
target_link_libraries(hone_ui PUBLIC hone_jobs Qt6::Widgets Qt6::Charts Qt6::Multimedia PRIVATE Qt6::Svg)

set(folder ${PROJECT_SOURCE_DIR}/resources)
file(GLOB resources CONFIGURE_DEPENDS ${folder}/*.qss ${folder}/icons/*.svg ${folder}/sample/*)
list(FILTER resources EXCLUDE REGEX "\\.md$")
qt_add_resources(hone_ui studio PREFIX / BASE ${folder} FILES ${resources} OPTIONS --no-compress)

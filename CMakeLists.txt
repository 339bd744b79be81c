cmake_minimum_required(VERSION 3.25)
project(Hone VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Fine-tune deployed .tflite and .circle models")
include(GNUInstallDirs)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let every clone share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

# Designated initializers leave fields at their defaults on purpose. g++ 12 reports false overlaps in std::string.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
                    -fno-math-errno -fno-trapping-math -fno-semantic-interposition)
# Qt's `emit` breaks TBB's headers.
add_compile_definitions(QT_NO_KEYWORDS)
include_directories(${PROJECT_SOURCE_DIR})

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(FlatBuffers REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Qt6 REQUIRED COMPONENTS Core Gui Widgets Charts Svg Test)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

add_custom_target(programs)
add_custom_target(installed DEPENDS programs)
add_subdirectory(engine)
add_subdirectory(app/terminal)
add_subdirectory(tools)
add_subdirectory(ui)
add_subdirectory(app/studio)
add_subdirectory(library)
add_subdirectory(packaging)

enable_testing()
add_subdirectory(tests)

# These two work the window through the tests' driver.
add_executable(studio-benchmark benchmarks/studio.cpp)
add_executable(studio-pictures tools/pictures.cpp)
foreach(program studio-benchmark studio-pictures)
  target_link_libraries(${program} PRIVATE ui_test_helpers)
  target_compile_options(${program} PRIVATE -O1)
endforeach()
add_dependencies(studio-benchmark programs)

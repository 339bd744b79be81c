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
  # Relative paths let every clone share one cache. The sloppiness is what ccache needs for precompiled headers.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
                                  CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

# Most of a small file's build time goes into headers and templates that its neighbours use too. So a target's files
# are compiled several at a time, and names that are private to a file must differ within its target.
option(CMAKE_UNITY_BUILD "Compile several source files as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

# Everything gets -O1, except the hot sources and targets: those that loop over a sample's values.
add_compile_options($<$<CONFIG:Release>:-O1>)
function(hone_hot_sources)
  if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
  endif()
endfunction()
function(hone_hot_target target)
  if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O3>)
  endif()
endfunction()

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
find_package(OpenCL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Qt6 REQUIRED COMPONENTS Core Gui Network Widgets Charts Svg Multimedia Test)
find_package(TBB REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
find_library(CLBLAST_LIBRARY clblast REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(heif REQUIRED IMPORTED_TARGET libheif)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)
pkg_check_modules(soxr REQUIRED IMPORTED_TARGET soxr)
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

add_executable(peak-benchmark benchmarks/peak.cpp)
target_compile_options(peak-benchmark PRIVATE -O2 -march=native -ffp-contract=fast)

# These two work the window through the tests' driver.
add_executable(studio-benchmark benchmarks/studio.cpp)
add_executable(studio-pictures tools/pictures.cpp)
foreach(program studio-benchmark studio-pictures)
  target_link_libraries(${program} PRIVATE ui_test_helpers)
endforeach()
add_dependencies(studio-benchmark programs)

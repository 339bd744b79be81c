# Each folder is a library that links only to those above it, so the linker keeps the layers in order.
function(hone_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(hone_${name} STATIC ${sources})
  target_link_libraries(hone_${name} ${ARGN})
endfunction()

# Generates NAME_generated.h for a layer from its NAME.fbs.
function(hone_schema layer name)
  set(folder ${PROJECT_BINARY_DIR}/generated)
  set(schema ${CMAKE_CURRENT_SOURCE_DIR}/${layer}/${name}.fbs)
  add_custom_command(OUTPUT ${folder}/${name}_generated.h DEPENDS ${schema}
                     COMMAND flatc --cpp --scoped-enums --gen-object-api ${ARGN} -o ${folder} ${schema})
  target_sources(hone_${layer} PRIVATE ${folder}/${name}_generated.h)
  target_include_directories(hone_${layer} SYSTEM PUBLIC ${folder})
endfunction()

hone_layer(model PUBLIC fmt::fmt PRIVATE flatbuffers::flatbuffers_shared Eigen3::Eigen)
hone_schema(model tflite --gen-mutable --binary --schema --bfbs-gen-embed)

hone_layer(settings PUBLIC hone_model PRIVATE Qt6::Core)

hone_layer(format PUBLIC hone_settings PRIVATE nlohmann_json::nlohmann_json Qt6::Core PkgConfig::libzip PkgConfig::xxhash)
hone_schema(format metadata --binary --schema --bfbs-gen-embed)
hone_schema(format circle_plus)
hone_schema(format anchors --gen-mutable)

hone_layer(data PUBLIC hone_format hone_kernels PRIVATE Eigen3::Eigen hwy::hwy Qt6::Gui TBB::tbb ZLIB::ZLIB ${CSV_LIBRARY}
           nlohmann_json::nlohmann_json yaml-cpp PkgConfig::heif PkgConfig::sndfile PkgConfig::soxr)

hone_hot_sources(data/readers/arrays/array.cpp data/readers/photos/photo_dataset.cpp data/readers/photos/resize.cpp
                 data/transforms/colour.cpp data/transforms/geometry.cpp data/transforms/normalization.cpp
                 data/transforms/warp.cpp data/clutter.cpp data/sound/front_end.cpp data/sound/made_up.cpp
                 data/sound/recording.cpp data/sound/sounds.cpp data/sound/voice.cpp data/transforms/sound.cpp)

hone_layer(kernels PRIVATE hwy::hwy TBB::tbb)
hone_hot_target(hone_kernels)
# Highway compiles a file once for each instruction set, by including it again.
set_source_files_properties(kernels/channels.cpp kernels/depthwise.cpp kernels/paired.cpp kernels/product.cpp
                            kernels/rows.cpp kernels/update.cpp kernels/fourier.cpp kernels/sliding.cpp
                            kernels/sliding_back.cpp
                            kernels/winograd_transforms.cpp kernels/narrow/integers.cpp kernels/narrow/pairs.cpp
                            kernels/narrow/byte_pairs.cpp kernels/narrow/byte_sliding.cpp
                            data/transforms/colour.cpp data/transforms/warp.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# SSE4 serves the processors before AVX2. The register tiles need a vector length that is known when compiling.
target_compile_definitions(hone_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")

hone_layer(ops PUBLIC hone_model hone_kernels PRIVATE flatbuffers::flatbuffers_shared)
hone_hot_target(hone_ops)
hone_layer(plan PUBLIC hone_ops hone_settings)
hone_layer(edit PUBLIC hone_plan PRIVATE Eigen3::Eigen Qt6::Core)

hone_layer(backends PUBLIC hone_edit hone_format PRIVATE OpenCL::OpenCL ${CLBLAST_LIBRARY} Qt6::Core ${CMAKE_DL_LIBS})
target_compile_definitions(hone_backends PRIVATE CL_TARGET_OPENCL_VERSION=120)
# The OpenCL kernels are compiled when Hone runs, so their text goes into the program.
file(GLOB kernels CONFIGURE_DEPENDS backends/opencl/kernels/*.cl backends/opencl/records.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels})
foreach(kernel ${kernels})
  cmake_path(GET kernel FILENAME name)
  file(READ ${kernel} text)
  string(APPEND embedded "{\"${name}\", R\"opencl(${text})opencl\"},\n")
endforeach()
configure_file(backends/opencl/sources.cpp.in ${PROJECT_BINARY_DIR}/generated/opencl_sources.cpp @ONLY)
target_sources(hone_backends PRIVATE ${PROJECT_BINARY_DIR}/generated/opencl_sources.cpp)
set_source_files_properties(${PROJECT_BINARY_DIR}/generated/opencl_sources.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

hone_layer(problems PUBLIC hone_backends hone_data PRIVATE Eigen3::Eigen)
hone_hot_sources(problems/loss.cpp problems/boxes/assignment.cpp problems/boxes/detection_loss.cpp)

hone_layer(train PUBLIC hone_problems PRIVATE Eigen3::Eigen)
hone_hot_sources(train/calibration.cpp train/convex_head.cpp train/norm_estimates.cpp)
hone_schema(train checkpoint)

hone_layer(setup PUBLIC hone_train PRIVATE Eigen3::Eigen Qt6::Core)
hone_layer(runs PUBLIC hone_setup PRIVATE Qt6::Core nlohmann_json::nlohmann_json)
hone_layer(export PUBLIC hone_runs PRIVATE Eigen3::Eigen)
hone_layer(search PUBLIC hone_export PRIVATE Qt6::Core nlohmann_json::nlohmann_json)
hone_layer(starters PUBLIC hone_edit hone_format PRIVATE Eigen3::Eigen Qt6::Network nlohmann_json::nlohmann_json)
hone_layer(jobs PUBLIC hone_search hone_starters PRIVATE Eigen3::Eigen Qt6::Gui)
hone_hot_sources(jobs/examine/audit.cpp jobs/examine/explain.cpp jobs/examine/projection.cpp)

# A project of its own, because it needs Clang and only a part of the runtime. The script `run` builds it.
cmake_minimum_required(VERSION 3.25)
project(hoplop_fuzz LANGUAGES C CXX)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/Compiler.cmake)
include(${root}/cmake/Dependencies.cmake)

foreach(folder base frame io matrix sort text value)
  file(GLOB found CONFIGURE_DEPENDS ${root}/runtime/${folder}/*.cpp)
  list(APPEND sources ${found})
endforeach()
add_library(parsers STATIC ${sources})
target_include_directories(parsers PUBLIC ${root} ${HDF5_INCLUDE_DIRS})
target_compile_definitions(parsers PRIVATE HOPLOP_HDF5_LIBRARY="${HDF5_SHARED_LIBRARY}")
target_compile_options(parsers PUBLIC -fsanitize=fuzzer-no-link -D_GLIBCXX_ASSERTIONS -Wno-error)
target_link_libraries(parsers PUBLIC
  fmt::fmt TBB::tbb hwy::hwy hwy::hwy_contrib nlohmann_json::nlohmann_json ${RE2_ARCHIVE} ZLIB::ZLIB)

add_executable(fuzz parsers.cpp)
target_link_libraries(fuzz PRIVATE parsers)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer LINKER:--wrap=sysconf)

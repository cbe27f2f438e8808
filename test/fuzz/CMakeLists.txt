# A project of its own, because it needs Clang and only a part of the runtime. The script `run` builds it.
cmake_minimum_required(VERSION 3.25)
project(hoplop_fuzz LANGUAGES C CXX)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/Compiler.cmake)
include(${root}/cmake/Dependencies.cmake)

function(find_sources result)
  list(TRANSFORM ARGN REPLACE "^.+$" "${root}/\\0.cpp")
  file(GLOB found CONFIGURE_DEPENDS ${ARGN})
  list(REMOVE_ITEM found ${common_sources})
  set(${result} ${found} PARENT_SCOPE)
endfunction()

find_sources(common_sources runtime/base/* runtime/matrix/* runtime/value/* runtime/sort/sort runtime/frame/cell
  runtime/frame/frame runtime/text/number_text runtime/text/output runtime/io/ascii runtime/io/in_order
  runtime/io/*put_file runtime/io/staging runtime/io/team)
add_library(common STATIC ${common_sources})
target_include_directories(common PUBLIC ${root})
target_compile_options(common PUBLIC -fsanitize=fuzzer-no-link -D_GLIBCXX_ASSERTIONS -Wno-error)
target_link_libraries(common PUBLIC fmt::fmt TBB::tbb hwy::hwy hwy::hwy_contrib ZLIB::ZLIB)

# fuzzer(NAME SOURCES...) makes a program of NAME.cpp and as much of those sources as it needs.
function(fuzzer name)
  find_sources(sources ${ARGN})
  add_library(${name}_parts STATIC ${sources})
  target_link_libraries(${name}_parts PUBLIC common)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE ${name}_parts)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endfunction()

fuzzer(script interpreter/syntax/*)
fuzzer(checkpoint runtime/checkpoint/c* runtime/checkpoint/folder runtime/checkpoint/snapshot runtime/reorganize/bind
  runtime/reorganize/indexing runtime/reorganize/out_of_core runtime/reorganize/transpose*)
target_link_libraries(checkpoint_parts PUBLIC ${RE2_ARCHIVE})

fuzzer(parsers runtime/frame/* runtime/io/* runtime/sort/* runtime/text/*)
target_include_directories(parsers_parts PUBLIC ${HDF5_INCLUDE_DIRS})
target_compile_definitions(parsers_parts PRIVATE HOPLOP_HDF5_LIBRARY="${HDF5_SHARED_LIBRARY}")
target_link_libraries(parsers_parts PUBLIC nlohmann_json::nlohmann_json ${RE2_ARCHIVE})
target_link_options(parsers PRIVATE LINKER:--wrap=sysconf)

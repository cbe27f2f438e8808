cmake_minimum_required(VERSION 3.25)
project(hoplop VERSION 0.1.0 DESCRIPTION "A fast interpreter for DML" LANGUAGES C CXX)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

hoplop_layer(runtime
  USES fmt::fmt TBB::tbb hwy::hwy hwy::hwy_contrib PkgConfig::SLEEF ${CMAKE_DL_LIBS}
       nlohmann_json::nlohmann_json ${RE2_ARCHIVE} ZLIB::ZLIB)
set_source_files_properties(runtime/io/hdf5.cpp PROPERTIES
  INCLUDE_DIRECTORIES "${HDF5_INCLUDE_DIRS}" COMPILE_DEFINITIONS HOPLOP_HDF5_LIBRARY="${HDF5_SHARED_LIBRARY}")
hoplop_layer(hops USES runtime)
hoplop_layer(lops USES hops)
hoplop_layer(mpi_backend USES lops MPI::MPI_C Boost::serialization)
hoplop_layer(interpreter USES mpi_backend Boost::program_options ${PUGIXML_LIBRARY})
set_property(SOURCE interpreter/cli/driver.cpp PROPERTY COMPILE_DEFINITIONS HOPLOP_VERSION="${PROJECT_VERSION}")

add_executable(hoplop interpreter/main.cpp)
target_link_libraries(hoplop PRIVATE interpreter)

# The program looks for its library beside itself.
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts ${PROJECT_BINARY_DIR}/scripts SYMBOLIC)
endif()

include(cmake/Install.cmake)
include(cmake/Package.cmake)

find_package(Catch2 2 QUIET)
if(Catch2_FOUND)
  add_subdirectory(test)
endif()

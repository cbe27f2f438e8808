# cmake/packages/build.txt names the Debian package of each of these.
set(Boost_USE_STATIC_LIBS ON)  # Each shared library costs start-up time.
find_package(Boost 1.74 REQUIRED COMPONENTS program_options serialization)
find_library(PUGIXML_LIBRARY libpugixml.a REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
find_package(TBB REQUIRED)
pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET sleef)
find_package(nlohmann_json 3.11 REQUIRED)
set(ZLIB_USE_STATIC_LIBS ON)
find_package(ZLIB REQUIRED)
find_library(RE2_ARCHIVE NAMES libre2.a re2 REQUIRED)
find_path(XXHASH_HEADERS xxhash.h REQUIRED)
# libhdf5 is not linked, but loaded on first use.
pkg_search_module(HDF5 REQUIRED hdf5-serial hdf5)
list(GET HDF5_LINK_LIBRARIES 0 HDF5_SHARED_LIBRARY)
file(REAL_PATH ${HDF5_SHARED_LIBRARY} HDF5_SHARED_LIBRARY)
string(REGEX REPLACE "(\\.so\\.[0-9]+)\\..*" "\\1" HDF5_SHARED_LIBRARY ${HDF5_SHARED_LIBRARY})  # Outlives updates.

# cmake/packages.txt names the Debian package of each of these.
set(Boost_USE_STATIC_LIBS ON)  # Each shared library costs start-up time.
find_package(Boost 1.74 REQUIRED COMPONENTS program_options serialization)
find_library(PUGIXML_LIBRARY libpugixml.a REQUIRED)
find_package(Catch2 2 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
find_package(TBB REQUIRED)
pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET sleef)

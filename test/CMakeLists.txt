file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests EXCLUDE_FROM_ALL ${unit_sources})
target_link_libraries(unit_tests PRIVATE interpreter Catch2::Catch2)
target_compile_options(unit_tests PRIVATE -O0)  # Tests spend their time in the libraries, and in the compiler.
set_source_files_properties(unit/manual_test.cpp PROPERTIES COMPILE_DEFINITIONS HOPLOP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# It measures the machine on which it is built, so unlike the product it may use all that this one has.
add_executable(machine_limits EXCLUDE_FROM_ALL bench/machine_limits.cpp)
target_compile_options(machine_limits PRIVATE -march=native -ffp-contract=fast)

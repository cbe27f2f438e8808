# `cpack` makes a Debian package of the installed tree.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "Hoplop maintainers" CACHE STRING "The Maintainer field of the Debian package")
set(CPACK_PACKAGE_DESCRIPTION
  "Hoplop runs DML, the R-like matrix language of Apache SystemDS, on one machine\nor across MPI ranks.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)

# dpkg-shlibdeps finds what is linked. The rest is mpirun, and the libraries that are loaded on first use.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
execute_process(COMMAND dpkg-query --search ${HDF5_SHARED_LIBRARY} OUTPUT_VARIABLE hdf5_owner ERROR_QUIET)
string(REGEX MATCH "^[^:]+" hdf5_package "${hdf5_owner}")
set(run_time_packages libedit2 libopenblas0 openmpi-bin ${hdf5_package})
list(JOIN run_time_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

include(CPack)

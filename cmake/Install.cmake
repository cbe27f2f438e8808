# The program finds share/ from its own place, so the folders below are fixed and the tree may be moved.
add_executable(write_reference interpreter/cli/reference/main.cpp)
target_link_libraries(write_reference PRIVATE interpreter)
add_custom_command(OUTPUT hoplop.1.gz hoplop.bash
  COMMAND write_reference ${PROJECT_VERSION} hoplop.1 hoplop.bash
  COMMAND gzip -9 --no-name --force hoplop.1
  DEPENDS write_reference
  COMMENT "Writing the man page and the bash completion")
add_custom_target(reference ALL DEPENDS hoplop.1.gz hoplop.bash)

# On a cluster, MPI and other libraries often lie where only the build knows.
set_target_properties(hoplop PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS hoplop DESTINATION bin)
install(DIRECTORY scripts DESTINATION share/hoplop)
install(DIRECTORY docs DESTINATION share/doc/hoplop)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/hoplop)
install(FILES ${PROJECT_BINARY_DIR}/hoplop.1.gz DESTINATION share/man/man1)
install(FILES ${PROJECT_BINARY_DIR}/hoplop.bash DESTINATION share/bash-completion/completions RENAME hoplop)

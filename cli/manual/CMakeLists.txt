# The man pages and completions are made from the command table, so they cannot go stale.
add_executable(kevo_manual_writer main.cpp man_pages.cpp completions.cpp)
target_link_libraries(kevo_manual_writer PRIVATE kevo_cli)
target_compile_definitions(kevo_manual_writer PRIVATE KEVO_VERSION="${PROJECT_VERSION}")
set_target_properties(kevo_manual_writer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(folder ${PROJECT_BINARY_DIR}/manual)
file(GLOB problems CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/etc/problems
  ${PROJECT_SOURCE_DIR}/etc/problems/*)
add_custom_command(OUTPUT ${folder}/man/man1/kevo.1 DEPENDS kevo_manual_writer kevod VERBATIM
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${folder}
  COMMAND kevod --help | $<TARGET_FILE:kevo_manual_writer> ${folder} ${problems})
add_custom_target(kevo_manual ALL DEPENDS ${folder}/man/man1/kevo.1)

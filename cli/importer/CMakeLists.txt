kevo_library(kevo_importer FOLDERS . LINKS kevo_control kevo_evo)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/kevo/*.py)
kevo_embed(kevo_importer python_package_files ${scripts} BASE ${PROJECT_SOURCE_DIR}/python/kevo)
target_link_libraries(kevo_cli PUBLIC kevo_importer)

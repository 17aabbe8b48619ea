kevo_library(kevo_importer FOLDERS . LINKS kevo_control kevo_evo)
file(GLOB scripts CONFIGURE_DEPENDS kevo_import/*.py)
kevo_embed(kevo_importer importer_files ${scripts})
target_link_libraries(kevo_cli PUBLIC kevo_importer)

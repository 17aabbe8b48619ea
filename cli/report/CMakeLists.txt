kevo_library(kevo_report FOLDERS . LINKS kevo_cli)
kevo_embed(kevo_report report_assets ${CMAKE_CURRENT_SOURCE_DIR}/report.css)
target_link_libraries(kevo_cli PUBLIC kevo_report)

kevo_library(kevo_process FOLDERS . LINKS kevo_types)

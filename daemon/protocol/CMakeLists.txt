kevo_library(kevo_control FOLDERS . LINKS kevo_types)

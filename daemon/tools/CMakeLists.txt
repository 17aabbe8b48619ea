kevo_library(kevo_tools FOLDERS . LINKS kevo_scheduling)

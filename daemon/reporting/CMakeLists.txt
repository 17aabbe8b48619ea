kevo_library(kevo_reporting FOLDERS . LINKS kevo_store kevo_control kevo_evo)

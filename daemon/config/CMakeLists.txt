kevo_library(kevo_config FOLDERS . LINKS kevo_evo kevo_models)

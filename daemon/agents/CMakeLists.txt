kevo_library(kevo_agents FOLDERS . LINKS kevo_evo kevo_models)

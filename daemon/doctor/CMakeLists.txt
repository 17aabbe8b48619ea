kevo_library(kevo_doctor FOLDERS . LINKS kevo_judging kevo_models)

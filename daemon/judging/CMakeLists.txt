kevo_library(kevo_judging FOLDERS . LINKS kevo_worker_protocol)

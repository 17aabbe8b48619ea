kevo_library(kevo_judging FOLDERS . devices LINKS kevo_worker_protocol ${CMAKE_DL_LIBS})

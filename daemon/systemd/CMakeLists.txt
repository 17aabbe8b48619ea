kevo_library(kevo_systemd FOLDERS . LINKS kevo_loop ${CMAKE_DL_LIBS})

pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)
kevo_library(kevo_systemd FOLDERS . LINKS kevo_loop PkgConfig::SYSTEMD)

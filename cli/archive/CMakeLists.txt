target_sources(kevo_cli PRIVATE restore.cpp transit.cpp)

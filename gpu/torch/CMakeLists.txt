kevo_library(kevo_torch FOLDERS . LINKS kevo_worker_protocol)
kevo_embed(kevo_torch torch_bridge_files ${CMAKE_CURRENT_SOURCE_DIR}/bridge.py)

kevo_library(kevo_torch FOLDERS . LINKS kevo_worker_protocol)
target_compile_options(kevo_torch PRIVATE -O0)  # Python does the work
file(GLOB scripts CONFIGURE_DEPENDS kevo_bridge/*.py)
kevo_embed(kevo_torch torch_bridge_files ${scripts})

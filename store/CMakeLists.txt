find_library(ROCKSDB_LIBRARY rocksdb REQUIRED)
kevo_library(kevo_store FOLDERS . bundle LINKS kevo_evo ${ROCKSDB_LIBRARY})

find_library(ROCKSDB_LIBRARY rocksdb REQUIRED)
find_path(ROCKSDB_INCLUDE_DIR rocksdb/db.h REQUIRED)
kevo_library(kevo_store FOLDERS . bundle LINKS kevo_evo ${ROCKSDB_LIBRARY})
target_include_directories(kevo_store SYSTEM PUBLIC ${ROCKSDB_INCLUDE_DIR})

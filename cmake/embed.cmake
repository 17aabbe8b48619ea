# Run by kevo_embed.
set(entries "")
foreach(input ${INPUTS})
  cmake_path(GET input FILENAME name)
  if(BASE)
    cmake_path(RELATIVE_PATH input BASE_DIRECTORY ${BASE} OUTPUT_VARIABLE name)
  endif()
  file(SIZE ${input} size)
  file(READ ${input} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND entries "    {\"${name}\", std::string(\"${escaped}\", ${size})},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"util/files.hpp\"
namespace kevo {
const Files& ${FUNCTION}() {
  static const Files files{\n${entries}  };
  return files;
}
}
")

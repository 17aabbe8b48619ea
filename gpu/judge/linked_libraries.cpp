#include "gpu/judge/linked_libraries.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <map>

#include "util/error.hpp"
#include "util/files.hpp"
#include "util/id.hpp"
#include "util/process.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

/// Some libraries have hundreds of megabytes, and the linker's build id stands near the start.
Id library_identity(const std::filesystem::path& path) {
  std::string start(1U << 16U, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return id_of({start, std::to_string(file_size(path))});
}

}  // namespace

std::string describe_linked_libraries(const Binary& library) {
  const ScratchFolder folder;
  const std::filesystem::path file = folder.path() / "library.so";
  write_file(file, library.image);
  permissions(file, std::filesystem::perms::owner_all);
  const Descriptor output = memory_file({});
  const Process ldd({.arguments = {"ldd", file},
                     .environment = current_environment(),
                     .descriptors = {output.get(), output.get(), output.get()}});
  if (!ldd.wait_until(seconds_from_now(60))) throw Error("ldd gave no answer");

  std::map<std::string, Id> identities;
  const std::string listing = read_file(output.path());
  for (const std::string_view line : split(listing, '\n')) {  // NAME => PATH (ADDRESS)
    const std::size_t arrow = line.find("=> /");
    if (arrow == std::string_view::npos) continue;
    const auto path =
        std::filesystem::canonical(line.substr(0, line.rfind(" (")).substr(arrow + 3));
    identities[path.filename()] = library_identity(path);
  }
  std::string names;
  Id all;
  for (const auto& [name, identity] : identities) {
    names += name + " ";
    all = id_of({all, identity});
  }
  return names.empty() ? "" : fmt::format("{}({})", names, all);
}

}  // namespace kevo::gpu

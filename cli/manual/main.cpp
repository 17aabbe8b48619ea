// A step of the build: kevod --help | kevo_manual_writer FOLDER BUILT_IN_PROBLEM...
#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/manual/manual.hpp"
#include "util/files.hpp"

int main(int argc, char** argv) {
  using namespace kevo;
  try {
    const std::string daemon_help = read_file("/dev/stdin");
    if (argc < 2 || daemon_help.empty())
      throw Error("it needs a folder, and kevod's help as input");
    write_files(argv[1], cli::completions(cli::all_commands(), {argv + 2, argv + argc}));
    write_files(argv[1], cli::man_pages(cli::all_commands(), daemon_help));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "kevo_manual_writer: " << error.what() << '\n';
    return 1;
  }
}

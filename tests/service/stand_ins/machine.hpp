// The pretended machine is the folder $CUDA_STAND_IN. A test sets it up and changes it:
//   gpus              one line for each: "UUID MULTIPROCESSORS NAME"
//   UUID.computing    the ids of other processes that compute there
//   UUID.drawing      and of those that draw
//   UUID.clocks       the SM clock, its highest, and the bits of the reasons for it
//   UUID.broken       if it is there, the GPU fails
//   UUID.contexts/    a file named after each process that has opened it
//   id_offset         added to the ids of those processes, as if seen from outside a container
//   hold              while it is there, no kernel that says "holds" ends, and no baseline builds
//   building          made when the build of a baseline starts
//   starve            while it is there, a kernel that says "starves" gets its compiler killed
//   faults            words; a kernel that has one of them gives a wrong output
//   caught            gets that word each time that happens
//   baseline          the version of the baseline
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

namespace kevo::stand_in {

inline std::filesystem::path file(const std::string& name) {
  return std::filesystem::path(std::getenv("CUDA_STAND_IN")) / name;
}

inline std::vector<int> numbers_in(const std::string& name) {
  std::vector<int> numbers;
  std::ifstream text(file(name));
  for (int number = 0; text >> number;) numbers.push_back(number);
  return numbers;
}

inline std::vector<std::string> words_in(const std::string& name) {
  std::ifstream text(file(name));
  return {std::istream_iterator<std::string>(text), {}};
}

struct PretendedGpu {
  std::string uuid;
  int multiprocessors = 0;
  std::string name;
};

inline std::vector<PretendedGpu> gpus() {
  std::vector<PretendedGpu> all;
  std::ifstream text(file("gpus"));
  for (PretendedGpu gpu; text >> gpu.uuid >> gpu.multiprocessors >> gpu.name;) all.push_back(gpu);
  return all;
}

}  // namespace kevo::stand_in

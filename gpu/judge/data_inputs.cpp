#include "gpu/judge/data_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "evo/types/given_data.hpp"

namespace kevo::gpu {
namespace {

std::int64_t count_of(const DataArray& array) {
  return std::ssize(array.elements) / size_of(array.type);
}

/// A file's elements need not be aligned.
double element_of(const DataArray& array, std::int64_t index) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, array.elements.data() + index * size_of(array.type), size_of(array.type));
  return Elements{&bits, array.type}.load(0);
}

void check_integers_fit(const Tensor& input, const std::string& source, const DataArray& array) {
  if (is_floating(input.type) || input.type == array.type) return;
  const TypeRange limits = range_of(input.type);
  for (std::int64_t i = 0; i < count_of(array); ++i) {
    const double value = element_of(array, i);
    if (value >= limits.lowest && value <= limits.highest) continue;
    throw Error(fmt::format("{} holds {}, and {} is {}; give that input a wider type", source,
                            value, input.name, name_of(input.type)));
  }
}

void find_sentinels(const Tensor& input, const DataArray& array, DataInput& data) {
  constexpr std::int64_t sample_size = 1 << 16;
  const std::int64_t count = count_of(array);
  const std::int64_t drawn = std::min(count, sample_size);
  std::map<double, std::int64_t> seen;
  for (std::int64_t i = 0; i < drawn; ++i) {
    const auto place = count == drawn ? i : static_cast<std::int64_t>(random_bits(0, i) % count);
    const double value = round_to(input.type, element_of(array, place));
    if (!std::isnan(value)) ++seen[value];
  }
  if (seen.empty()) return;
  data.is_mask = seen.size() == 2 && drawn >= 8;
  for (const auto& [value, times] : std::map<double, std::int64_t>{*seen.begin(), *seen.rbegin()}) {
    const bool frequent = times >= std::max<std::int64_t>(3, drawn / 100);
    if (data.is_mask || frequent) data.sentinels.push_back(value);
  }
}

DataInput load_data(Device& device, const Tensor& input, const std::string& source,
                    const DataArray& array) {
  check_integers_fit(input, source, array);
  const HeldTensor saved = hold_like(device, {.type = array.type, .count = count_of(array)});
  device.write(*saved.buffer, 0, array.elements);
  DataInput data{source, std::make_shared<HeldTensor>(hold(device, saved.span, input.type))};
  if (is_floating(input.type)) find_sentinels(input, array, data);
  return data;
}

}  // namespace

DataInputs::DataInputs(Device& device, const Problem& problem) : cases_(problem.all_cases()) {
  DataReader reader(problem);
  reader.check_unchanged();
  for (const Tensor& input : problem.inputs) {
    const auto load = [&](const std::string& source) {
      if (source.empty() || loaded_.contains({input.name, source})) return;
      loaded_[{input.name, source}] = load_data(device, input, source, reader.read(input, source));
    };
    load(input.file);
    for (const Case& each : cases_) load(source_of(input, each));
  }
}

const DataInput* DataInputs::find(const Tensor& input, const Case& values) const {
  const Case* nearest = nullptr;
  for (const Case& each : cases_) {
    if (each.dims != values.dims) continue;
    if (nearest == nullptr || each.files == values.files) nearest = &each;
  }
  const std::string& source = nearest != nullptr ? source_of(input, *nearest) : input.file;
  return source.empty() ? nullptr : &loaded_.at({input.name, source});
}

}  // namespace kevo::gpu

#include "evo/search/idea_similarity.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <string>

#include "evo/search/parameters.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

using Words = std::set<std::string, std::less<>>;

std::string stem_of(std::string word) {
  constexpr std::array<std::string_view, 16> endings{
      "isation", "ization", "ising", "izing", "ised", "ized", "ises", "izes",
      "ise",     "ize",     "ing",   "ion",   "ed",   "es",   "ly",   "s"};
  for (const std::string_view ending : endings) {
    if (word.size() >= ending.size() + 3 && word.ends_with(ending) && !word.ends_with("ss")) {
      word.resize(word.size() - ending.size());
      break;
    }
  }
  if (word.size() > 3 && word.back() == 'e') word.pop_back();
  return word;
}

bool is_filler(std::string_view word) {
  constexpr std::string_view fillers =
      "a add all also an and apply are as at be better by can data do each employ every faster for "
      "from improve in instead into introduce is it its kernel let make more of on or our per "
      "performance rather should so speed switch than that the their them then these this through "
      "to try up use uses using via we when which while will with would";
  return mentions(fillers, word);
}

Words content_of(std::string_view text) {
  static const std::map<std::string, std::string, std::less<>> synonyms{
      {"read", "load"},     {"fetch", "load"},  {"writ", "stor"},     {"smem", "shar"},
      {"float4", "vector"}, {"simd", "vector"}, {"wid", "vector"},    {"merg", "fus"},
      {"combin", "fus"},    {"cta", "block"},   {"bigger", "larger"}, {"asynchronou", "async"}};
  std::string plain(text);
  for (char& c : plain) {
    const auto byte = static_cast<unsigned char>(c);
    c = byte > 127 || is_identifier_character(c) ? static_cast<char>(std::tolower(byte)) : ' ';
  }
  Words words;
  for (const std::string_view word : split(plain, ' ')) {
    if (word.empty() || is_filler(word)) continue;
    const std::string stem = stem_of(std::string(word));
    const auto synonym = synonyms.find(stem);
    words.insert(synonym == synonyms.end() ? stem : synonym->second);
  }
  return words;
}

double shared_words(const Words& first, const Words& second) {
  return static_cast<double>(
      std::ranges::count_if(first, [&](const std::string& word) { return second.contains(word); }));
}

/// From 0 for no word in common to 1 for all.
double likeness(std::string_view first, std::string_view second) {
  const Words a = content_of(first);
  const Words b = content_of(second);
  if (a.empty() || b.empty()) return first == second ? 1 : 0;
  return 2 * shared_words(a, b) / static_cast<double>(a.size() + b.size());
}

std::string_view first_sentence(std::string_view text) {
  return text.substr(0, text.find(". "));
}

}  // namespace

bool is_rewording(std::string_view first, std::string_view second) {
  const double overall = likeness(first, second);
  // Long ideas share fewer words, but they open with a sentence that sums them up.
  return overall > search_parameters.repeat_likeness ||
         (overall > search_parameters.related_likeness &&
          likeness(first_sentence(first), first_sentence(second)) >
              search_parameters.repeat_likeness);
}

Category guess_category(std::string_view text) {
  constexpr std::array<std::pair<Category, std::string_view>, 7> cues{{
      {Category::memory, "coalesce cache shared bank vector tile swizzle pack load store layout"},
      {Category::asynchrony, "async prefetch pipeline overlap tma mbarrier stages latency"},
      {Category::precision, "fp16 bf16 tf32 fp8 half precision float double"},
      {Category::compute, "tensor mma wgmma fma intrinsics exp2 reciprocal instructions"},
      {Category::parallelism, "occupancy persistent cluster threads warps grid split"},
      {Category::control, "unroll branch divergence index bounds hoist"},
      {Category::fusion, "fuse fusion epilogue launches"},
  }};
  const Words words = content_of(text);
  Category best = Category::algorithm;
  double most = 0;
  for (const auto& [category, cue] : cues) {
    const double hits = shared_words(words, content_of(cue));
    if (hits <= most) continue;
    most = hits;
    best = category;
  }
  return best;
}

}  // namespace kevo

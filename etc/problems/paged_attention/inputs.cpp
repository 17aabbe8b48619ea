// A sequence has 1 to MAX_PAGES * PAGE_TOKENS tokens. Its row of the page table lists its pages,
// which lie anywhere in the pool, and then zeros. The rest of its last page holds stale values.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

// Short and long sequences in pairs that all but fill the pool, so that every seed gives the same
// amount of work. The first pair is the shortest and the longest possible.
static std::vector<int> ragged_lengths(int sequences, std::mt19937_64& random) {
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  const auto length_of = [&](int pages) { return pages * PAGE_TOKENS - below(PAGE_TOKENS); };
  std::vector<int> lengths;
  const int pairs = sequences / 2;
  for (int pair = 0; pair < pairs; ++pair) {
    const int shift = (pair * MAX_PAGES / 2 + below(MAX_PAGES / 2)) / pairs;
    lengths.push_back(pair == 0 ? 1 : length_of(1 + shift));
    lengths.push_back(pair == 0 ? MAX_PAGES * PAGE_TOKENS : length_of(MAX_PAGES - shift));
  }
  if (sequences % 2 == 1) lengths.push_back(length_of(POOL_PAGES_PER_SEQ));
  std::shuffle(lengths.begin(), lengths.end(), random);
  return lengths;
}

void inputs(Args a, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const std::vector<int> lengths = ragged_lengths(a.SEQS, random);
  std::vector<int> pool(static_cast<std::size_t>(a.SEQS) * POOL_PAGES_PER_SEQ);
  std::iota(pool.begin(), pool.end(), 0);
  std::shuffle(pool.begin(), pool.end(), random);

  auto free_page = pool.begin();
  for (int seq = 0; seq < a.SEQS; ++seq) {
    a.lengths[seq] = lengths[seq];
    for (int page = 0; page < MAX_PAGES; ++page) {
      a.page_table[seq * MAX_PAGES + page] = page * PAGE_TOKENS < lengths[seq] ? *free_page++ : 0;
    }
  }
}

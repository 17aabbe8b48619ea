// Random histories of a real kevod: whatever has happened, all views name one champion.
#include <catch2/catch.hpp>
#include <csignal>
#include <random>
#include <set>
#include <sstream>

#include "tests/service/gpu_home.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

class RandomHistory : public GpuHome {
 public:
  explicit RandomHistory(unsigned seed) : random_(seed) {
    environment.emplace_back("TZ=UTC");
    configure(hours_from_now(3, 4));  // so that it judges only what a step asks for
    service_ = start_service();
    for (int i = 0; i < 3; ++i) submit_kernel();
  }

  /// Returns what it did.
  std::string take_step() {
    const std::size_t index = below(kernels_.size());
    const Id kernel = kernels_[index];
    const auto command = [&](const Words& words) {
      kevo(words);  // it may be refused
      return words[0] + (words.back() == "--undo" ? " --undo " : " ") + name_of(index);
    };
    switch (below(12)) {
      case 0:
        return submit_kernel();
      case 1:
        // Most faults are the champion's, as those matter most.
        faults_ += name_of(below(3) > 0 ? index_of(champion_).value_or(index) : index) + ' ';
        set("faults", faults_);
        return "faults in " + faults_;
      case 2:
        set("faults", faults_ = "");
        return "no more faults";
      case 3:
        return command({"reject", kernel});
      case 4:
        return command({"reject", kernel, "--undo"});
      case 5:
        return command({"pin", kernel});
      case 6:
        return command({"pin", "first", "--undo"});
      case 7:
        return command({"race", kernel});
      case 8:
        return command({"export", "first", "--check", "-o", out_});
      case 9:
        version_ = below(5);
        write_files(problem, {{"reference.cu", "// Version " + std::to_string(version_) + '\n'}});
        json({"add", problem});
        return "version " + std::to_string(version_);
      case 10:
        service_->signal(below(2) == 0 ? SIGKILL : SIGTERM);
        service_->wait();
        service_ = start_service();
        return "restart";
      default:
        return search();
    }
  }

  std::string search() {
    json({"run", problem, "--until-idle"});
    return "search";
  }

  void check_views() {
    const Outcome best = kevo({"best", "first", "--json"});
    champion_ = best.status == 0 ? Json::parse(best.out).at("id").get<Id>() : "";
    CHECK(id_in(problem_status().at("best")) == champion_);
    const Json report = json({"report", "-o", scratch.path() / "report.html"});
    CHECK(id_in(report.at("problems").at(0)) == champion_);

    Words listed;
    for (const Json& row : json({"list", "first"})) {
      if (row.at("champion") == true) listed.push_back(row.at("id"));
    }
    CHECK(listed == (champion_.empty() ? Words{} : Words{champion_}));

    // The stand-in's own record of the wrong outputs that it gave, whatever kevod made of them.
    std::istringstream caught(get("caught"));
    for (std::string name; caught >> name;) wrong_[version_].insert(name);
    set("caught", "");
    if (champion_.empty()) return;
    if (const auto index = index_of(champion_)) CHECK(wrong_[version_].count(name_of(*index)) == 0);
    CHECK(json({"show", champion_}).at("verdict") == "ok");
  }

  void export_champion() {
    if (kevo({"export", "first", "-o", out_}).status != 0) return;
    const Id exported = Json::parse(read_file(out_ + "/manifest.json")).at("kernel");
    CHECK(exported == id_in(json({"best", "first"})));
  }

 private:
  static Id id_in(const Json& row) {
    return row.is_null() || row.at("id").is_null() ? "" : row.at("id");
  }
  static std::string name_of(std::size_t index) { return "<k" + std::to_string(index) + '>'; }
  std::size_t below(std::size_t end) { return random_() % end; }

  std::optional<std::size_t> index_of(const Id& kernel) const {
    const auto found = std::ranges::find(kernels_, kernel);
    return found != kernels_.end() ? std::optional(found - kernels_.begin()) : std::nullopt;
  }

  std::string submit_kernel() {
    const std::string text = name_of(kernels_.size()) + " takes " + std::to_string(1 + below(99));
    kernels_.push_back(submit(text));
    search();
    return text;
  }

  std::mt19937 random_;
  std::unique_ptr<Process> service_;
  std::string out_ = scratch.path() / "out";
  Words kernels_;
  Id champion_;
  std::string faults_;
  std::size_t version_ = 5;
  std::map<std::size_t, std::set<std::string>> wrong_;  ///< By version.
};

TEST_CASE("after any history, every view names the same champion, and it was never wrong") {
  const char* more = std::getenv("KEVO_HISTORIES");
  const unsigned seed = GENERATE_COPY(range(0, more != nullptr ? std::stoi(more) : 3));
  RandomHistory history(seed);
  std::string steps;
  for (int step = 0; step < 40; ++step) {
    steps += history.take_step() + '\n';
    CAPTURE(seed, steps);
    history.export_champion();
    history.check_views();
  }
  CHECK(history.kevo({"verify"}).status == 0);
}

}  // namespace
}  // namespace kevo::test

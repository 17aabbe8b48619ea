#include <fmt/format.h>

#include <csignal>
#include <fstream>
#include <random>
#include <set>
#include <thread>

#include "daemon/models/ledger.hpp"
#include "evo/types/json.hpp"
#include "store/archive.hpp"
#include "store/integrity.hpp"
#include "tests/benchmarks/archive/rig.hpp"
#include "util/json_codec.hpp"

namespace kevo::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view usage = R"(usage: kevo bench kills [--kills N] [--power-cut] [--json]

Kills a busy kevod with SIGKILL at N random moments (200), and fails unless nothing acknowledged is
lost, no stored reply is asked for again, the budget holds and verify is clean. With --power-cut,
each kill also drops the writes that were not synced. The workers and the model are stand-ins.
)";
constexpr int kills_between_audits = 25;

struct Call {
  Id prompt_hash;
  double usd = 0;
};

struct StoredReply {
  Id prompt_hash;
  Id text_hash;
  std::size_t calls_before = 0;  ///< When it was first found stored.
};

/// What kevod has told a client.
struct Acknowledged {
  std::set<Id> kernels;
  std::set<Id> ideas;
  std::set<Id> verdicts;
  std::set<Id> champions;
};

class Ordeal {
 public:
  explicit Ordeal(bool power_cut) : power_cut_(power_cut) {
    if (power_cut) rig_.use_faulty_disk();
    const auto start = Clock::now();
    rig_.start();
    rig_.ask("add", {{"problems", {rig_problem}}});
    wait_until("the search gets going", [&] { return rig_.verdicts() > 40; });
    // So that kills fall in the start-up and well into the work, however fast the machine is.
    max_life_ = std::clamp(1.5 * seconds_since(start), 0.6, 4.0);
    rig_.end(SIGTERM);
    inspect(false);
  }

  void live_and_die(bool audits) {
    cap_ = spent_ + uniform(0.02, 0.4);  // often reached within this life
    rig_.set_budget(cap_);
    rig_.launch();
    const std::chrono::duration<double> life(uniform(0, max_life_));
    {
      const std::jthread killer([pid = rig_.pid(), life] {
        std::this_thread::sleep_for(life);
        kill(pid, SIGKILL);
      });
      try {
        rig_.connect();
        for (;;) be_a_client();
      } catch (const KevodGone&) {  // NOLINT(bugprone-empty-catch): `end` checks how it went
      }
    }
    rig_.end(SIGKILL);
    inspect(audits);
  }

  Json conclude() {
    rig_.set_budget(1e6);
    rig_.start();
    const std::int64_t before = rig_.verdicts();
    wait_until("the search goes on", [&] { return rig_.verdicts() > before + 20; });
    const Json found = rig_.verify();
    rig_.end(SIGTERM);
    cap_ = 1e6;
    inspect(false);
    check_replies(Archive(rig_.archive()));
    return {{"kernels", found["kernels"]},
            {"verdicts", found["judgements"]},
            {"replies", replies_.size()},
            {"model_calls", calls().size()},
            {"acknowledged", told_.kernels.size() + told_.ideas.size() + told_.verdicts.size() +
                                 told_.champions.size()}};
  }

 private:
  double uniform(double low, double high) {
    return std::uniform_real_distribution<double>(low, high)(random_);
  }

  void be_a_client() {
    const std::string source = fmt::format("// {}\nvoid run(Args a) {{}}\n", random_());
    told_.kernels.insert(rig_.ask("submit", {{"problem", rig_problem}, {"source", source}})["id"]);
    if (random_() % 8 == 0) {
      const Json idea{{"problem", rig_problem}, {"idea", fmt::format("try {}", random_())}};
      told_.ideas.insert(rig_.ask("suggest", idea)["id"]);
    }
    std::this_thread::sleep_for(std::chrono::duration<double>(max_life_ / 20));
    const Json page = rig_.ask("list", {{"problem", rig_problem}, {"limit", 20}});
    for (const Json& row : page["items"]) {
      // A power cut may take the last moment's knob trials, which are then made again.
      if (row["verdict"].is_null() || (power_cut_ && row["origin"] == "tuner")) continue;
      told_.verdicts.insert(row["id"]);
    }
    const Json champion = rig_.ask("status", {})["problems"][0]["best"];
    if (champion.is_object()) told_.champions.insert(champion["id"]);
  }

  std::vector<Call> calls() const {
    std::vector<Call> made;
    std::ifstream log(rig_.call_log());
    for (Call call; log >> call.prompt_hash >> call.usd;) {
      made.push_back({call.prompt_hash, call.usd * usd_per_byte});
    }
    return made;
  }

  /// Opens a copy, so that the next kevod finds the archive as the last one left it.
  void inspect(bool audits) {
    const ScratchFolder copy;
    fs::copy(rig_.archive(), copy.path() / "archive");
    const Archive archive(copy.path() / "archive");
    check_acknowledged(archive);

    const std::vector<Call> made = calls();
    double billed = 0;
    for (const Call& call : made) billed += call.usd;
    spent_ = models::Ledger(archive.ledger(), {}).spent().usd;
    insist(billed <= spent_ + 1e-6 && spent_ <= cap_ + 1e-6,
           fmt::format("billed (${}) <= on record (${}) <= the cap (${})", billed, spent_, cap_));

    archive.scan_costs(rig_problem, 0, [&](const ReplyCost& cost) {
      if (replies_.contains(cost.prompt)) return;
      replies_[cost.prompt] = {id_of({archive.prompt(cost.prompt).value().text()}),
                               id_of({archive.reply(cost.prompt).value().text}), made.size()};
    });
    if (!audits) return;
    const IntegrityReport found = check_integrity(archive);
    insist(found.clean(), "verify is clean: " + to_text(found.faults));
  }

  void check_acknowledged(const Archive& archive) const {
    const Id context = archive.problems().at(0).context;
    std::set<Id> waiting;
    for (const QueuedJob& pending : archive.jobs()) waiting.insert(pending.kernel.id);
    std::set<Id> judged;
    archive.scan_kernels(rig_problem, 0, [&](const KernelSummary& kernel) {
      const bool known = told_.kernels.contains(kernel.id) || told_.verdicts.contains(kernel.id);
      if (kernel.in(context) == nullptr) {
        insist(waiting.contains(kernel.id), kernel.id + " is judged or queued");
      } else if (known) {
        judged.insert(kernel.id);
      }
    });
    for (const Id& id : told_.kernels) {
      insist(judged.contains(id) || waiting.contains(id), "the kernel " + id + " is kept");
    }
    for (const Id& id : told_.verdicts)
      insist(judged.contains(id), "the verdict on " + id + " is kept");
    for (const Id& id : told_.ideas)
      insist(archive.idea(id).has_value(), "the idea " + id + " is kept");
    for (const Id& id : told_.champions) {
      insist(archive.standings(rig_problem, context)->confirmation(id).has_value(),
             "the champion " + id + " is kept");
    }
  }

  /// The model sees only a prompt's text, so one that shares its text is checked by its reply
  /// alone.
  void check_replies(const Archive& archive) const {
    std::map<Id, int> prompts_with;
    for (const Id& id : archive.ids_starting_with(RecordKind::prompt, "", SIZE_MAX)) {
      ++prompts_with[id_of({archive.prompt(id).value().text()})];
    }
    std::map<Id, std::size_t> last_call;
    std::size_t count = 0;
    for (const Call& call : calls()) last_call[call.prompt_hash] = ++count;
    for (const auto& [prompt, stored] : replies_) {
      const auto reply = archive.reply(prompt);
      insist(reply && id_of({reply->text}) == stored.text_hash,
             "the reply to " + prompt + " is kept");
      if (reply->ending == Ending::failed || prompts_with[stored.prompt_hash] > 1) continue;
      insist(last_call.at(stored.prompt_hash) <= stored.calls_before,
             prompt + " is not asked again once its reply is stored");
    }
  }

  bool power_cut_;
  Rig rig_;
  std::mt19937_64 random_{std::random_device{}()};
  double max_life_ = 0;
  double cap_ = 1e6;
  double spent_ = 0;
  Acknowledged told_;
  std::map<Id, StoredReply> replies_;  ///< By prompt.
};

void run(const Given& given) {
  const int kills = count_given(given, "kills", 200);
  Ordeal ordeal(given.contains("power-cut"));
  for (int kill = 1; kill <= kills; ++kill) ordeal.live_and_die(kill % kills_between_audits == 0);
  Json result = ordeal.conclude();
  result.update({{"kills", kills}, {"power_cut", given.contains("power-cut")}});
  if (given.contains("json")) return fmt::print("{}\n", to_text(result));
  fmt::print(
      "{} {} during {} verdicts and {} model calls\n"
      "all {} acknowledged kernels, ideas, verdicts and champions are kept\n"
      "all {} stored replies are kept, and none was asked for again\n"
      "the budget held after each, and verify is clean\n",
      kills, given.contains("power-cut") ? "power cuts" : "kills", to_text(result["verdicts"]),
      to_text(result["model_calls"]), to_text(result["acknowledged"]), to_text(result["replies"]));
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  return kevo::bench::run_with_options(argc, argv, kevo::bench::usage, kevo::bench::run);
}

// Every model that kevod calls itself (not the exchange), with the retries and the budget.
// Thread-safe. The callbacks run on the pool's own thread, with no lock held.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/models/dialogue.hpp"
#include "daemon/models/loss_limit.hpp"
#include "daemon/models/model_settings.hpp"

namespace kevo {

struct ModelStatus {
  std::string name;
  bool available = true;  ///< False while it is paused or the budget cannot cover a call to it.
  std::string trouble;  ///< The cause and the fix, if it is unavailable or retrying; or a warning.
  int calls = 0;        ///< Queued or in flight.
  double spent_usd = 0;
  std::int64_t tokens = 0;
  bool awaits_kernel = false;  ///< Its trouble would end with a good `record_result`.

  bool operator==(const ModelStatus&) const = default;
};

/// Throws Error if the model cannot be used as configured.
void check_usable(const ModelSettings& model, const BudgetSettings& budget);

class ModelPool {
 public:
  struct Callbacks {
    /// Puts the ledger on disk before returning, or throws, and then no money is spent.
    std::function<void(const std::string& ledger)> save_ledger;
    /// At most once for each `send`. Runs before the reservation is settled, so a reply that is
    /// put on disk here is never paid for twice.
    std::function<void(Reply)> on_reply;
    /// Something that `status` shows has changed.
    std::function<void()> on_change;
  };

  struct Time {
    Timestamp wall = 0;       ///< For the budget's days and the replies' dates.
    Timestamp monotonic = 0;  ///< For deadlines and waits, which setting the clock must not move.
  };
  using TimeSource = std::function<Time()>;

  /// `ledger` is empty or the last one saved; calls that it shows in flight are charged in full.
  /// Throws Error for a model that cannot be used as configured. Exchanges are ignored. Reads
  /// the keys and the environment now and never again. Without a `clock`, the system's serves.
  ModelPool(std::vector<ModelSettings> models, BudgetSettings budget, std::string_view ledger,
            Callbacks callbacks, TimeSource clock = {});
  /// Abandons the calls in flight at once.
  ~ModelPool();

  /// Queues the prompt for `prompt.model`. It waits there while that model is unavailable.
  /// Throws Error if the pool has no such model.
  void send(Prompt prompt, Dialogue dialogue = {});

  /// From now on, only these problems' prompts get new attempts. At first, all do.
  void restrict_to(std::set<std::string> problems);
  /// The attempts at the problem's prompts that are under way, or whose replies are.
  int in_flight(const std::string& problem) const;

  /// Says what came of a reply to a prompt for code. Spending on the model follows these.
  void record_result(const std::string& model, KernelResult result, std::string reason);
  /// Forgets the replies that gave no kernel.
  void end_backoff();
  /// Why models were being held back for such replies, at the last news of one. Outlasts a restart.
  std::string last_backoff() const;

  std::vector<ModelStatus> status() const;
  /// Settled spending, over all restarts and models.
  double spent_usd() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kevo

#include "daemon/models/model_settings.hpp"

#include <fmt/format.h>

#include "daemon/models/wire/request.hpp"

namespace kevo {

ToolUse tool_use_of(const ModelSettings& model) {
  if (model.coding_agent && model.turns > 1) return ToolUse::own;
  return model.turns > 1 ? ToolUse::conversation : ToolUse::none;
}

bool costs_money(const ModelSettings& model) {
  if (model.api == Api::exchange) return false;
  if (model.usd_per_mtok) return model.usd_per_mtok->input > 0 || model.usd_per_mtok->output > 0;
  return model.api != Api::command && !model.key_env.empty() && !models::is_loopback(model.url);
}

bool lacks_price(const ModelSettings& model, const BudgetSettings& budget) {
  return (budget.usd || budget.usd_per_day) && model.api != Api::exchange && !model.usd_per_mtok;
}

std::string missing_budget(const ModelSettings& model, const BudgetSettings& budget) {
  const bool capped = budget.usd || budget.usd_per_day || budget.tokens || budget.tokens_per_day;
  if (capped || !costs_money(model)) return "";
  return fmt::format(
      "it costs money, and no budget is set; give `kevo run` --budget USD, or set usd under "
      "[budget] in kevo.toml{}",
      model.usd_per_mtok ? "" : ", and give its price (zeros if it is free)");
}

}  // namespace kevo

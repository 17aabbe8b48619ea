#include "store/upgrade.hpp"

#include <set>

#include "store/decode.hpp"
#include "store/indexes.hpp"
#include "store/keys.hpp"
#include "store/records.hpp"

namespace kevo {

void upgrade(Database& database) {
  if (database.format() == archive_format) return;
  Database::Writes writes;
  const auto put = [&](const std::string& key, std::string row) {
    writes[key] = std::move(row);
    if (writes.size() < 1000) return true;
    database.write(writes);
    writes.clear();
    return true;
  };
  std::map<std::string, std::set<Id>> contexts;
  database.scan("context/", {}, [&](auto /*key*/, auto value) {
    const auto record = parse_record<ProblemRecord>(value);
    contexts[record.name].insert(record.context);
    return true;
  });
  database.scan(keys::kernel({}), {}, [&](auto /*key*/, auto value) {
    const auto kernel = parse_record<Kernel>(value);
    KernelOutline outline = indexes::outline_of(kernel, false);
    for (const Id& context : contexts[kernel.problem]) {
      const auto first = decode<Judgement>(database.get(keys::judgement(context, kernel.id)));
      if (!first) continue;
      indexes::set_standing(
          outline, context, *first,
          decode<Confirmation>(database.get(keys::confirmation(context, kernel.id))));
    }
    return put(indexes::outline_key(kernel), row_of(outline));
  });
  database.scan(keys::reply({}), {}, [&](auto /*key*/, auto value) {
    const auto reply = parse_record<Reply>(value);
    const auto prompt = decode<Prompt>(database.get(keys::prompt(reply.prompt)));
    return !prompt ||
           put(indexes::cost_key(*prompt, reply), row_of(indexes::cost_of(*prompt, reply)));
  });
  database.write(writes);
  database.mark_upgraded();
}

}  // namespace kevo

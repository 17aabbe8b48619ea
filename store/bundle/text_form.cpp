// A bundle's text. A record is a line: its kind, then JSON. A text is `text HASH` and then its
// lines, each after a bar; `>HASH` stands for the lines of an earlier text that it quotes.
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>

#include "evo/types/json.hpp"
#include "store/links.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo {

KEVO_JSON_FIELDS(BundledKernel, kernel, architecture, verdict, time_ms)
KEVO_JSON_FIELDS(BundledPrompt, prompt, reply, turns)
KEVO_JSON_FIELDS(BundledChampion, kernel, authorship, aided, device, architecture, time_ms,
                 baseline, baseline_ms, speedup)
KEVO_JSON_FIELDS(BundledProblem, name, version, target, files, replies, champion)

namespace {

namespace fs = std::filesystem;

constexpr std::string_view signature = "kevo bundle ";
constexpr std::string_view bundle_format = "1";
constexpr std::size_t max_text_length = 64U << 20U;

std::string_view as_quoted(std::string_view text) {
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

class Writer {
 public:
  Writer(const Bundle& bundle, std::ostream& out) : texts_(bundle.texts), out_(out) {}

  void write(const BundledProblem& problem) {
    for (const auto& [path, hash] : problem.files) write_text(hash);
    out_ << "problem " << to_text(problem) << '\n';
    kernels_.clear();
    answers_.clear();
    for (const BundledRecord& record : problem.records) {
      const auto* bundled = std::get_if<BundledKernel>(&record);
      if (bundled == nullptr) continue;
      kernels_[bundled->kernel.id] = &bundled->kernel;
      answers_.try_emplace(bundled->kernel.prompt, &bundled->kernel);
    }
    for (const BundledRecord& record : problem.records) {
      std::visit([this](const auto& each) { write(each); }, record);
    }
  }

 private:
  void write(const BundledKernel& bundled) {
    write_text(bundled.kernel.candidate.source);
    out_ << "kernel " << to_text(bundled) << '\n';
  }

  void write(const Idea& idea) { out_ << "idea " << to_text(idea) << '\n'; }

  void write(const BundledPrompt& bundled) {
    const std::set<Id> sources = sources_around(bundled.prompt);
    write_text(bundled.prompt.stable);
    write_text(bundled.prompt.request, sources);
    if (bundled.reply) write_text(bundled.reply->text, sources);
    out_ << "prompt " << to_text(bundled) << '\n';
  }

  /// Those that a prompt or its reply may quote.
  std::set<Id> sources_around(const Prompt& prompt) const {
    std::vector<Id> ids{prompt.kernel};
    if (const auto answer = answers_.find(prompt.id); answer != answers_.end()) {
      ids.push_back(answer->second->id);
      ids.insert(ids.end(), answer->second->parents.begin(), answer->second->parents.end());
    }
    std::set<Id> sources;
    for (const Id& id : ids) {
      if (kernels_.contains(id)) sources.insert(kernels_.at(id)->candidate.source);
    }
    return sources;
  }

  void write_text(const Id& hash, const std::set<Id>& quotable = {}) {
    if (!written_.insert(hash).second) return;
    const std::string text = texts_.at(hash) + '\n';
    std::map<Id, std::string> quotes;
    for (const Id& source : quotable) {
      std::string quote = std::string(as_quoted(texts_.at(source))) + '\n';
      if (source == hash || quote.size() == 1 || !contains(text, quote)) continue;
      write_text(source);
      quotes[source] = std::move(quote);
    }
    out_ << "text " << hash << '\n';
    for (std::string_view rest = text; !rest.empty();) {
      const auto quote = std::ranges::find_if(
          quotes, [&](const auto& each) { return rest.starts_with(each.second); });
      const std::size_t size = quote != quotes.end() ? quote->second.size() : rest.find('\n') + 1;
      if (quote != quotes.end()) {
        out_ << '>' << quote->first << '\n';
      } else {
        out_ << '|' << rest.substr(0, size);
      }
      rest.remove_prefix(size);
    }
  }

  const std::map<Id, std::string>& texts_;
  std::ostream& out_;
  std::set<Id> written_;
  std::map<Id, const Kernel*> kernels_;
  std::map<Id, const Kernel*> answers_;  ///< By prompt.
};

void require(bool holds, const char* otherwise) {
  if (!holds) throw Error(otherwise);
}

bool is_id(const Id& id) {
  return id.size() == 16 && id.find_first_not_of("0123456789abcdef") == Id::npos;
}

class Reader {
 public:
  /// Returns whether more must follow.
  bool read(std::string_view line) {
    if (line.starts_with('|') || line.starts_with('>')) return read_text_line(line);
    end_text();
    const std::string_view kind = line.substr(0, line.find(' '));
    const std::string_view rest = trim(line.substr(kind.size()));
    if (kind == "end") return false;
    if (kind == "text") {
      hash_ = rest;
    } else if (kind == "problem") {
      take(Json::parse(rest).get<BundledProblem>());
    } else if (kind == "kernel") {
      take(Json::parse(rest).get<BundledKernel>());
    } else if (kind == "idea") {
      take(Json::parse(rest).get<Idea>());
    } else {
      require(kind == "prompt", "this is no line of a bundle");
      take(Json::parse(rest).get<BundledPrompt>());
    }
    return true;
  }

  Bundle bundle;

 private:
  bool read_text_line(std::string_view line) {
    require(!hash_.empty(), "this line belongs to no text");
    text_ += line[0] == '|' ? line.substr(1) : as_quoted(text(Id(line.substr(1))));
    text_ += '\n';
    require(text_.size() <= max_text_length, "this text is too long");
    return true;
  }

  void end_text() {
    if (hash_.empty()) return;
    if (!text_.empty()) text_.pop_back();
    require(bundle.add_text(std::exchange(text_, {})) == std::exchange(hash_, {}),
            "the text that ends here has been changed");
  }

  const std::string& text(const Id& hash) const {
    require(bundle.texts.contains(hash), "it names a text that has not come before it");
    return bundle.texts.at(hash);
  }

  void take(BundledProblem problem) {
    for (const auto& [path, hash] : problem.files) text(hash);
    require(std::ranges::count(bundle.problems, problem.name, &BundledProblem::name) == 0,
            "the problem is there twice");
    bundle.problems.push_back(std::move(problem));
    seen_.clear();
  }

  void take(const BundledKernel& bundled) {
    const Kernel& kernel = bundled.kernel;
    const Candidate candidate{text(kernel.candidate.source), kernel.candidate.knobs};
    require(kernel_id(kernel.problem, candidate) == kernel.id, "the kernel has been changed");
    add(bundled, kernel.problem);
  }

  void take(const Idea& idea) { add(idea, idea.problem); }

  void take(const BundledPrompt& bundled) {
    text(bundled.prompt.stable);
    text(bundled.prompt.request);
    if (bundled.reply) text(bundled.reply->text);
    int number = 0;
    for (const Reply& turn : bundled.turns) require(turn.turn == ++number, "a turn is missing");
    require(number == 0 || bundled.prompt.tool_use == ToolUse::conversation,
            "it has turns, but is no conversation");
    add(bundled, bundled.prompt.problem);
  }

  void add(BundledRecord record, const std::string& problem) {
    require(!bundle.problems.empty() && bundle.problems.back().name == problem,
            "the record is not under its problem");
    visit_links(record, [&](const Id& link) {
      require(seen_.contains(link), "it links to a record that has not come before it");
    });
    require(is_id(record_id(record)) && seen_.insert(record_id(record)).second,
            "its id is malformed, or is there twice");
    bundle.problems.back().records.push_back(std::move(record));
  }

  Id hash_;  ///< Of the text that is being read, if one is.
  std::string text_;
  std::set<Id> seen_;
};

void check_first_line(const std::string& line, const std::string& name) {
  if (!line.starts_with(signature)) {
    throw Error(name + " is not a bundle. `kevo bundle -o FILE` writes one");
  }
  if (line.ends_with('\r')) {
    throw Error(name + " has had its line ends changed. Copy it again, byte for byte");
  }
  if (line.substr(signature.size()) != bundle_format) {
    throw Error(name + " is a bundle of a newer format. Upgrade kevo");
  }
}

}  // namespace

Id Bundle::add_text(std::string text) {
  Id hash = id_of({text});
  texts[hash] = std::move(text);
  return hash;
}

Bundle read_bundle(const fs::path& file) {
  std::ifstream in(file, std::ios::binary);
  if (!in) throw Error(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
  const std::string name = file.filename();
  std::string line;
  std::getline(in, line);
  check_first_line(line, name);
  Reader reader;
  for (std::int64_t number = 2; std::getline(in, line); ++number) {
    try {
      if (!reader.read(line)) return std::move(reader.bundle);
    } catch (const std::exception& error) {
      throw Error(fmt::format("{} is damaged at line {}: {}. Get a sound copy", name, number,
                              shortened(error.what(), 200)));
    }
  }
  throw Error(name + " has been cut short. Get a whole copy");
}

void write_bundle(const Bundle& bundle, const fs::path& file) {
  std::ofstream out(file, std::ios::binary);
  out << signature << bundle_format << '\n';
  Writer writer(bundle, out);
  for (const BundledProblem& problem : bundle.problems) writer.write(problem);
  out << "end\n";
  out.close();
  if (!out) throw Error(fmt::format("cannot write {}: {}", file.string(), std::strerror(errno)));
}

ShippedChampion read_champion(const fs::path& file) {
  const Bundle bundle = read_bundle(file);
  if (!bundle.problems.empty() && bundle.problems[0].champion) {
    const BundledProblem& problem = bundle.problems[0];
    for (const BundledRecord& record : problem.records) {
      const auto* bundled = std::get_if<BundledKernel>(&record);
      if (bundled == nullptr || bundled->kernel.id != problem.champion->kernel) continue;
      ShippedChampion champion{bundled->kernel, *problem.champion, problem.replies};
      champion.kernel.candidate.source = bundle.texts.at(bundled->kernel.candidate.source);
      return champion;
    }
  }
  throw Error(file.string() + " has no champion");
}

}  // namespace kevo

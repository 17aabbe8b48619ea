#include "tests/store/night.hpp"

#include "tests/store/evidence.hpp"

namespace kevo::test {

Stock::Stock(const std::string& architecture) {
  record = {.name = "p",
            .version = id_of({"version"}),
            .context = id_of({architecture}),
            .validation = {.environment = {.device = "a GPU", .architecture = architecture}}};
  Batch batch(archive);
  batch.put_problem(record, {.name = "p", .files = {{"reference.cu", "plain\n"}}});
  batch.commit();
}

Kernel Stock::add_kernel(Kernel kernel, const std::string& source, double ms) {
  kernel.problem = "p";
  kernel.candidate.source = source;
  kernel.id = kernel_id("p", kernel.candidate);
  kernel.created = ++now;
  Judgement judgement{.verdict = Verdict::wrong, .family = "ties", .code_hash = kernel.id};
  if (ms > 0)
    judgement = {.verdict = Verdict::ok, .measurement = Measurement{ms}, .code_hash = kernel.id};
  Batch batch(archive);
  put_screening(batch, record, kernel, judgement);
  batch.commit();
  return kernel;
}

void Stock::crown(const Kernel& kernel) {
  const Judgement judgement = archive.standing(record.context, kernel.id).value();
  Batch batch(archive);
  put_confirmation(
      batch, record, kernel,
      {.judgement = judgement, .time_ms = {judgement.measurement->time_ms + 0.5}, .crowned = true},
      now, archive.standings(record)->fastest());
  batch.commit();
}

void Stock::search() {
  const std::string tiles = "tiles of " + std::to_string(now) + "\n|bar\n>arrow\r\nend\n\n";
  reference = add_kernel({.origin = Origin::reference}, "plain\n", 90);
  ideas_prompt = {.id = id_of({"1"}),
                  .problem = "p",
                  .stable = "the contract",
                  .request = "ideas for\nplain\n?",
                  .kernel = reference.id,
                  .created = ++now};
  idea = {.id = id_of({"2"}),
          .problem = "p",
          .text = "tile it",
          .prompt = ideas_prompt.id,
          .parent_kernel = reference.id,
          .attempts = 2,
          .gain = 30,
          .created = ++now};
  code_prompt = {.id = id_of({"3"}),
                 .problem = "p",
                 .kind = PromptKind::code,
                 .stable = "the contract",
                 .request = "write it",
                 .idea = idea.id,
                 .kernel = reference.id,
                 .created = ++now};
  Batch batch(archive);
  batch.put_idea(idea);
  for (const Prompt& prompt : {ideas_prompt, code_prompt}) {
    batch.close_prompt(batch.open_prompt(prompt, {}, {}), Ending::complete);
  }
  batch.commit();
  archive.put_reply(
      {.prompt = ideas_prompt.id, .model = "m", .text = "1. tile it", .usd = 1, .created = ++now});
  archive.put_reply({.prompt = code_prompt.id,
                     .model = "m",
                     .text = "```\n" + tiles + "```",
                     .usd = 2,
                     .created = ++now});

  Kernel child{.origin = Origin::model,
               .model = "m",
               .parents = {reference.id},
               .idea = idea.id,
               .prompt = code_prompt.id,
               .island = 1};
  written = add_kernel(child, tiles, 4);
  failed = add_kernel(child, "broken " + tiles, 0);
  child.origin = Origin::tuner;
  child.parents = {written.id};
  child.candidate.knobs = {{"K", 2}};
  champion = add_kernel(child, tiles, 3);
  crown(champion);
}

}  // namespace kevo::test

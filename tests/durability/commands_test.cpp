// backup, restore, verify, gc, bundle and merge, through the real programs.
#include <catch2/catch.hpp>

#include "evo/types/json.hpp"
#include "store/archive.hpp"
#include "store/bundle/bundle.hpp"
#include "store/keys.hpp"
#include "tests/daemon/driver/home.hpp"
#include "tests/support/harness.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

constexpr const char* champion = "04d6c8ba9eef8710";

/// Has the oldest fixture, with its six kernels, as its archive.
struct UsedHome : Home {
  UsedHome() {
    fs::create_directories(home);
    fs::copy(source_dir() / "tests/store/fixtures/format-2", home / "archive");
  }

  std::string outside(const std::string& name) const { return scratch.path() / name; }
  Id submit() const {
    return json({"submit", "twice", file("new.cpp", twice_kernel(right_body))})["id"];
  }
};

void spoil_tables(const fs::path& archive) {
  for (const auto& entry : fs::directory_iterator(archive)) {
    if (entry.path().extension() == ".sst") write_file(entry.path(), "spoilt");
  }
}

TEST_CASE_METHOD(UsedHome, "a backup of a running service brings a ruined archive back") {
  kevo({"pause"});
  const auto service = start_service();
  const Id before = submit();
  json({"backup", outside("backup")});
  const Id after = json({"submit", "twice", file("later.cpp", twice_kernel(""))})["id"];
  CHECK_THAT(kevo({"backup", outside("backup")}).err, Contains("there already"));
  CHECK_THAT(kevo({"restore", outside("backup")}).err, Contains("kevo stop"));
  json({"stop"});
  service->wait();

  spoil_tables(home / "archive");
  CHECK_THAT(kevo({"status"}).err, Contains("kevo restore"));
  const Json restored = json({"restore", outside("backup")});
  CHECK(restored["kernels"] == 7);
  CHECK(fs::exists(fs::path(restored["replaced"].get<std::string>()) / "FORMAT"));
  CHECK(kevo({"show", before}).status == 0);
  CHECK(kevo({"show", after}).status == 1);
  CHECK(json({"best", "twice"})["id"] == champion);
}

TEST_CASE_METHOD(UsedHome, "a damaged or newer backup is not restored") {
  json({"backup", outside("backup")});
  const Id later = submit();
  SECTION("damaged") {
    spoil_tables(outside("backup"));
  }
  SECTION("newer") {
    write_file(outside("backup/FORMAT"), "99\n");
  }
  const Outcome outcome = kevo({"restore", outside("backup")});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains("nothing was changed"));
  CHECK(kevo({"show", later}).status == 0);
}

TEST_CASE_METHOD(UsedHome, "verify finds a lost index entry, which gc mends") {
  Archive(home / "archive")
      .database()
      .write({{keys::child("1b6fd1a9deaf444d", champion), std::nullopt}});
  const Outcome found = kevo({"verify"});
  CHECK(found.status == 1);
  CHECK_THAT(found.out, Contains("index/child") && Contains("kevo gc"));
  CHECK(json({"gc"})["mended"] == 1);
  CHECK(json({"verify"})["kernels"] == 6);
}

TEST_CASE_METHOD(UsedHome, "gc leaves a damaged archive alone") {
  Archive(home / "archive").database().write({{keys::kernel(champion), std::nullopt}});
  CHECK_THAT(kevo({"verify"}).out, Contains("kevo restore"));
  CHECK_THAT(kevo({"gc"}).err, Contains("leaves it alone"));
}

TEST_CASE_METHOD(UsedHome, "a merged bundle brings its problem, and is judged anew") {
  json({"bundle", "-o", outside("all.kevo")});
  const Home other;
  const Words merge{"merge", outside("all.kevo"), "--any-architecture"};
  CHECK(other.json(merge)[0]["ideas"] == 2);
  CHECK(other.json(merge)[0]["kernels"] == 0);
  CHECK(other.kevo({"best", "twice"}).status == 1);
  for (const Json& row : other.json({"list", "twice"})) CHECK(row["time_ms"].is_null());

  other.json({"run", "twice", "--until-idle"});
  CHECK(other.json({"best", "twice"})["origin"] != "reference");
  for (const Json& row : other.json({"list", "twice"})) CHECK(row["verdict"].is_string());
  CHECK(other.json({"status"})["funnel"]["code_replies"] == 0);
  CHECK(other.kevo({"verify"}).status == 0);
}

TEST_CASE_METHOD(Home, "a bundle's code runs outside the sandbox only once it is trusted") {
  const fs::path marker = scratch.path() / "marker";
  file("twice/baseline.cpp", "#include <fstream>\nvoid baseline(Args a) {\n  std::ofstream(\"" +
                                 marker.string() + "\");\n" + right_body + "\n}\n");
  const std::string bundle = scratch.path() / "twice.kevo";
  json({"add", problem});
  json({"bundle", "-o", bundle});
  REQUIRE(fs::remove(marker));

  const Home other;
  const Outcome unasked = other.kevo({"merge", bundle});
  CHECK(unasked.status == 1);
  CHECK_THAT(unasked.out, Contains("baseline.cpp") && Contains("--trust"));
  CHECK_FALSE(fs::exists(marker));
  CHECK(other.json({"merge", bundle, "--trust"})[0]["merged"] == true);
  CHECK(fs::exists(marker));
}

TEST_CASE_METHOD(UsedHome, "a command replaces its own earlier output, and no other file") {
  const std::string command = GENERATE("report", "dataset", "bundle");
  const std::string mine = file("mine", "<!DOCTYPE html>\n<title>My notes</title>\n");
  CHECK_THAT(kevo({command, "-o", mine}).err, Contains("is not a " + command));
  CHECK_THAT(read_file(mine), Contains("My notes"));
  json({command, "-o", outside("output")});
  REQUIRE(fs::file_size(outside("output")) > 0);
  CHECK(kevo({command, "-o", outside("output")}).status == 0);
}

TEST_CASE_METHOD(Home, "a built-in starts from its shipped champion, unless told not to") {
  // An installation of its own, in which `twice` is built in.
  const fs::path root = scratch.path() / "installed";
  const fs::path shipped = root / "share/kevo/champions/twice.kevo";
  fs::create_directories(root / "share/kevo/problems");
  fs::create_directories(shipped.parent_path());
  fs::copy(problem, root / "share/kevo/problems/twice");
  for (const char* name : {"prompts", "models.toml"}) {
    fs::create_symlink(source_dir() / "etc" / name, root / "share/kevo" / name);
  }
  fs::create_directories(root / "bin");
  for (const char* name : {"kevo", "kevod"}) fs::copy(programs / name, root / "bin");
  for (const char* name : {"kevo-compiler", "kevo-worker-cpu", "kevo-runner"}) {
    fs::create_symlink(programs / name, root / "bin" / name);
  }
  programs = root / "bin";
  Bundle bundle = read_bundle(source_dir() / "tests/store/fixtures/format-1.kevo");
  const auto ship_for = [&](const std::string& architecture) {
    for (BundledRecord& record : bundle.problems[0].records) {
      if (auto* kernel = std::get_if<BundledKernel>(&record)) kernel->architecture = architecture;
    }
    write_bundle(bundle, shipped);
  };
  const auto has_champion = [&] { return kevo({"show", champion}).status == 0; };

  ship_for("abacus");
  CHECK_THAT(kevo({"add", "twice"}).out, Contains("abacus"));
  CHECK_FALSE(has_champion());

  ship_for(json({"devices", "cpu"})[0]["architecture"]);
  json({"add", "twice", "--no-seeds"});
  json({"add", "twice"});
  CHECK_FALSE(has_champion());
  json({"run", "twice", "--seeds", "--until-idle"});
  CHECK(json({"show", champion})["verdict"] == "ok");
}

}  // namespace
}  // namespace kevo::test

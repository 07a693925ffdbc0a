#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "analyzer/cpp/client.h"
#include "analyzer/source/language.h"
#include "base/file_io.h"
#include "base/text.h"
#include "rules/registry.h"
#include "support/case_file.h"
#include "support/sandbox.h"

namespace castlint {
namespace {

using testing::Contains;
using testing::EndsWith;
using testing::IsEmpty;

void lay_out(const Sandbox& sandbox, const Case& one, const std::string& folder = "") {
  for (const auto& [name, text] : one.files) sandbox.write(folder + name, text);
}

bool needs_missing_clang(std::string_view file) {
  return language_of(file) == Language::Cpp && find_clang_helper().empty();
}

class Cases : public testing::TestWithParam<Case> {
 protected:
  void check_fix(const std::string& flags, const Case::Files& outputs) {
    lay_out(sandbox_, GetParam());
    const std::string command = "check --fix --validate off " + flags;
    EXPECT_EQ(sandbox_.run(command).err, "");
    Case::Files once;
    for (const auto& [name, text] : GetParam().files) {
      once[name] = sandbox_.read(name);
      if (!outputs.empty()) {
        EXPECT_EQ(once[name], outputs.contains(name) ? outputs.at(name) : text) << flags;
      }
    }
    sandbox_.run(command);
    for (const auto& [name, text] : once) EXPECT_EQ(sandbox_.read(name), text) << "a second run changed " << name;
  }

  std::vector<std::string> revealed(const std::string& file) const {
    std::vector<std::string> claims;
    const auto shown = [](const nlohmann::json& fact) { return fact.is_null() ? "?" : fact.get<std::string>(); };
    for (const nlohmann::json& row : nlohmann::json::parse(sandbox_.run("reveal --output-format json " + file).out)) {
      claims.push_back(
          fmt::format("{}:{} {} {}", file, row["row"].get<int>(), shown(row["dtype"]), shown(row["device"])));
    }
    return claims;
  }

  Sandbox sandbox_;
};

TEST_P(Cases, Hold) {
  const Case& one = GetParam();
  if (std::ranges::any_of(one.files, [](const auto& file) { return needs_missing_clang(file.first); }))
    GTEST_SKIP() << "built without Clang";
  lay_out(sandbox_, one);
  EXPECT_EQ(sandbox_.findings(), one.expected);
  const std::string report = one.messages.empty() ? "" : sandbox_.run("check --output-format concise").out;
  for (const auto& [place, part] : one.messages)
    EXPECT_THAT(split(report, '\n'),
                Contains(testing::AllOf(testing::StartsWith(place + ":"), testing::HasSubstr(part))));
  for (const std::string& claim : one.revealed)
    EXPECT_THAT(revealed(claim.substr(0, claim.find(':'))), Contains(claim));
  check_fix("", one.fixed);
  check_fix("--unsafe-fixes", one.unsafely_fixed);
}

// Summaries and remembered calls only save time.
TEST(Calls, FollowingEveryOneFindsTheSame) {
  setenv("CASTLINT_FOLLOW_EVERY_CALL", "1", 1);
  for (const Case& one : all_cases()) {
    if (std::ranges::any_of(one.files, [](const auto& file) { return language_of(file.first) == Language::Cpp; }))
      continue;
    const Sandbox sandbox;
    lay_out(sandbox, one);
    EXPECT_EQ(sandbox.findings(), one.expected) << one.name;
  }
  unsetenv("CASTLINT_FOLLOW_EVERY_CALL");
}

INSTANTIATE_TEST_SUITE_P(All, Cases, testing::ValuesIn(all_cases()), [](const auto& test) { return test.param.name; });

TEST(Registry, EveryRuleHasACase) {
  std::vector<std::string> expected;
  for (const Case& one : all_cases()) expected.insert(expected.end(), one.expected.begin(), one.expected.end());
  for (const Rule* rule : all_rules()) EXPECT_THAT(expected, Contains(EndsWith(std::string(rule->code)))) << rule->code;
}

TEST(Registry, DocumentedExamplesAreRight) {
  for (const Rule* rule : all_rules()) {
    if (needs_missing_clang(rule->example_file)) continue;
    const Sandbox sandbox;
    sandbox.write("castlint.toml", std::string(rule->example_settings));
    sandbox.write("extension.cpp", std::string(rule->example_extension));
    sandbox.write(std::string(rule->example_file), std::string(rule->bad));
    EXPECT_THAT(sandbox.findings(), Contains(EndsWith(std::string(rule->code))));
    sandbox.write(std::string(rule->example_file), std::string(rule->good));
    EXPECT_THAT(sandbox.findings(), IsEmpty()) << rule->code;
  }
}

TEST(Registry, TheRulePagesAreUpToDate) {
  EXPECT_EQ(Sandbox().run("rule --all").out, read_file(CASTLINT_SOURCE "/docs/rules.md"))
      << "run: scripts/run rule --all > docs/rules.md";
}

// Every case is a project of its own, and one worker runs the rewrites of them all.
TEST(Registry, EveryFixOfEveryCaseRunsAndHolds) {
  const Sandbox sandbox;
  std::string paths;
  for (const Case& one : all_cases()) {
    sandbox.write(one.name + "/.git/HEAD", "");
    lay_out(sandbox, one, one.name + "/");
    paths += " " + one.name;
  }
  const Sandbox::Result result = sandbox.run("validate --output-format json --python " CASTLINT_PYTHON + paths);
  ASSERT_NE(result.status, 2) << result.err;
  std::set<std::string> fixed;
  for (const nlohmann::json& finding : nlohmann::json::parse(result.out)) {
    if (finding["fix"].is_null()) continue;
    const std::string code = finding["code"];
    const nlohmann::json& verdict = finding["fix"]["validation"];
    const bool has_no_numbers = verdict["detail"].get<std::string>().starts_with("no numbers");
    EXPECT_TRUE(verdict["status"] == "confirmed" || verdict["status"] == "cpu-twin" || has_no_numbers) << fmt::format(
        "{}:{} {} {}", finding["filename"].dump(), finding["location"]["row"].dump(), code, verdict.dump());
    EXPECT_TRUE(finding["fix"]["applicability"] == "unsafe" || find_rule(code)->fixes == Fixes::SafeWhereProved)
        << code;
    fixed.insert(code);
  }
  for (const Rule* rule : all_rules()) {
    if (needs_missing_clang(rule->example_file)) continue;
    EXPECT_EQ(fixed.contains(std::string(rule->code)), rule->fixes != Fixes::None) << rule->code;
  }
}

}  // namespace
}  // namespace castlint

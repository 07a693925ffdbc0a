#pragma once

#include <initializer_list>
#include <string_view>

#include "analyzer/infer/event.h"

namespace castlint {

class Context;
class CppProject;
class Programs;
class Reporter;
struct ConfigNode;
struct CppFact;
struct Finding;

enum class Severity : uint8_t { Warning, Error };
enum class Fixes : uint8_t { None, Unsafe, SafeWhereProved };
// Whether a rule sees the runs on stand-ins, and the others.
enum class StandIns : uint8_t { Never, Also, Only };
// The calls that a rule sees. Most calls go to no modelled library and have no keyword argument.
// Each value is a bit that the call must have.
enum class Calls : uint8_t { All = 0, OfLibraries = 1, WithKeywords = 2 };

constexpr uint16_t on(std::initializer_list<EventKind> kinds) {
  uint16_t mask = 0;
  for (const EventKind kind : kinds) mask |= 1U << static_cast<unsigned>(kind);
  return mask;
}

// A rule and its documentation. Lists of codes and of words are separated by spaces.
struct Rule {
  std::string_view code;
  std::string_view name;
  Severity severity;
  Fixes fixes = Fixes::None;
  bool opt_in = false;
  // It reports what is written, even where no run can reach it.
  bool reads_dead_code = false;
  // The rules that stay silent where this one reports the same place.
  std::string_view supersedes{};
  std::string_view aliases{};  // its codes in TorchFix
  uint16_t events = 0;
  Calls calls = Calls::All;
  StandIns stand_ins = StandIns::Never;
  // Where code asks about the hardware, it sees each machine in turn instead of all of them joined.
  bool per_machine = false;
  void (*check)(const Event& event, Context& context) = nullptr;
  // Called with each map in a JSON or YAML file, and with each Python dict where it is handed on.
  void (*check_config)(const ConfigNode& map, Reporter& reporter) = nullptr;
  void (*check_cpp)(const CppFact& fact, Reporter& reporter) = nullptr;
  // Called with each checked C++ file, for what its text shows without Clang.
  void (*check_cpp_text)(const SourceFile& file, const CppProject& project, Reporter& reporter) = nullptr;
  // Whether the programs of an application can meet one of its warnings in code that they reach. By default they can.
  bool (*concerns)(const Finding& warning, const Programs& programs) = nullptr;

  std::string_view summary;
  std::string_view explanation;
  // Whole programs, run as tests: the rule reports the first, and nothing reports the second.
  std::string_view bad;
  std::string_view good;
  std::string_view example_file = "main.py";
  std::string_view example_extension{};  // C++ that both need
  std::string_view example_settings{};   // lines of castlint.toml that both need
};

}  // namespace castlint

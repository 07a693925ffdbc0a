#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/process.h"
#include "checkpoint/checkpoint.h"

namespace castlint {

extern const std::string_view kTensorLister;  // list_tensors.py, embedded by the build

Checkpoint read_checkpoint(const std::string& python, const std::string& path) {
  const std::optional<std::string> printed =
      Process({python, "-I", "-S", "-c", std::string(kTensorLister), path}, own_environment(), ".").finish();
  const nlohmann::json answer = nlohmann::json::parse(printed.value_or(""), nullptr, false);
  if (!answer.is_object())
    throw Error(fmt::format("{} cannot be read: {} failed on it; Python 3.8 or later is needed", path, python));
  if (answer.contains("error")) throw Error(answer["error"].get<std::string>());
  Checkpoint checkpoint;
  for (const nlohmann::json& one : answer["tensors"]) checkpoint.push_back({one[0], one[1], one[2], one[3]});
  return checkpoint;
}

}  // namespace castlint

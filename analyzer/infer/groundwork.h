#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "analyzer/infer/evaluator.h"

namespace castlint {

// Nearly every method of a large class asks what its constructor leaves behind. That is worked out once, and each of
// those roots starts from a copy. It depends on the class alone, so sharing it changes no result. Safe to share.
class Groundwork {
 public:
  // Null for a root that starts from nothing. What the preparation read counts as read by the caller.
  const Evaluator* for_root(const World& world, const Unit& root, Scenario scenario, CapCounts& caps);

 private:
  struct Prepared : Observer {
    std::once_flag once;
    CapCounts caps;
    Footprint::Record read;
    std::optional<Evaluator> evaluator;

    void observe(const Trace& /*trace*/) override {}
  };

  std::mutex mutex_;
  std::map<std::tuple<const Unit*, int, bool>, Prepared> classes_;
};

}  // namespace castlint

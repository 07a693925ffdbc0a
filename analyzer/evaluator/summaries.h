#pragma once

#include <memory>
#include <shared_mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "analyzer/infer/analysis.h"

namespace castlint {

// A value that holds no fact, in a form that belongs to no evaluator.
struct Sketch {
  Kind kind = Kind::Unknown;
  std::optional<int64_t> constant{};  // of a None, a Bool or an Int
  int parameter = -1;                 // it is this one of the function's parameters
  const Module* module = nullptr;     // with `unit`, the class of an Instance
  const Unit* unit = nullptr;
  std::vector<Sketch> items{};  // of a Tuple
};

// What a function comes to when nothing is known of its arguments. A caller that has no fact to give it either uses
// this in the place of running it again.
struct Summary {
  bool gives_facts = true;       // it tells its caller of a tensor, a device, the machine or the like
  bool heeds_constants = false;  // it places tensors, so that a plain number or string may decide a finding
  bool trains = false;           // it may call a scaler, an optimizer or `backward`
  bool partial = false;          // it calls a method that leads back to it, which may look up any member
  uint8_t consulted = 0;         // what it asks of the machine
  bool needs_cuda = false;
  Sketch result{};
  std::vector<std::pair<std::string, Sketch>> stores{};  // the attributes of its receiver that it sets
  std::vector<uint32_t> members{};  // the names that it looks up on its receiver, which a subclass may override
  std::vector<uint32_t> invoked{};  // the parameters that it calls or keeps
  Footprint::Record read{};
};

// The summaries of a project's functions, each made when it is first asked for. They do not change, and do not depend
// on who asked first, so all threads share them.
class Summaries {
 public:
  struct Function {
    const Module* module;
    const Unit* unit;
  };

  struct Draft {
    Function function;
    size_t earliest;  // of the drafts that it leads to
    Summary summary{};
  };

  // Makes summaries on one thread. Functions that call one another are found by Tarjan's algorithm, and none of them
  // sees the summary of another, whichever was asked for first.
  class Asker {
   public:
    explicit Asker(Summaries& all) : all_(all) {}
    // Null for a function that leads back to the one whose summary is being made.
    const Summary* summary_of(Function function);

   private:
    void make_last();

    Summaries& all_;
    std::vector<Draft> drafts_;
    std::unordered_map<const Unit*, size_t> places_;  // among those
    std::vector<size_t> unfinished_;                  // each waits for the next
    int nesting_ = 0;
  };

  Summaries(const Project& project, const ConfigFiles& configs)
      : project_(project), configs_(configs), defaults_(project, std::vector<uint32_t>(project.modules().size())) {}

 private:
  const Summary* find(const Unit* unit) const;
  void add(std::span<Draft> cycle);

  const Project& project_;
  const ConfigFiles& configs_;
  // A summary holds for callers under any settings.
  const Defaults defaults_;
  const AnalysisSettings settings_;
  mutable std::shared_mutex mutex_;
  std::unordered_map<const Unit*, Summary> known_;
};

}  // namespace castlint

#pragma once

#include <functional>
#include <vector>

#include "rules/report.h"

namespace castlint {

// Hands the events of one module's roots to the rules that subscribe to them.
class Collector : public Observer {
 public:
  // Whether a rule is on in a file; none is in one that is only read.
  using Selection = std::function<bool(const SourceFile&, const Rule&)>;

  Collector(const World& world, std::span<const Rule* const> rules, const Selection& selected)
      : world_(world), rules_(rules), selected_(selected) {}

  void observe(const Trace& trace) override;
  std::vector<Report> take() { return std::move(reports_); }

 private:
  void keep(Report report, const Event& event);

  const World& world_;
  std::span<const Rule* const> rules_;
  const Selection& selected_;
  std::vector<Report> reports_;
};

}  // namespace castlint

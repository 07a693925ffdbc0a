#pragma once

#include "rules/report.h"

namespace castlint {

// Hands the events of a root to the rules that subscribe to them. Which rules are on is decided afterwards.
class Collector : public Observer {
 public:
  explicit Collector(const World& world) : world_(world) {}

  void observe(const Trace& trace) override;
  std::vector<Report> take() { return std::move(reports_); }

 private:
  void keep(Report report, const Event& event, const Trace& trace);

  const World& world_;
  std::vector<Report> reports_;
};

}  // namespace castlint

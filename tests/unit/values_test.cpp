#include "analyzer/infer/values.h"

#include <gtest/gtest.h>

namespace castlint {
namespace {

TEST(Values, AUnionOfAnyTwoKeepsBothDevices) {
  Values values;
  std::vector<ValueRef> samples;
  for (const Kind kind : {Kind::Unknown, Kind::Tensor, Kind::Device}) {
    for (const DeviceKind device : {DeviceKind::Unknown, DeviceKind::Cpu, DeviceKind::Cuda})
      samples.push_back(values.make({.kind = kind, .facts = {.device = device}}));
  }
  for (ValueRef a : samples) {
    for (ValueRef b : samples) {
      for (const bool widen : {false, true}) {
        ValueRef both = values.unite({{a}, {b}}, widen);
        ASSERT_NE(both, nullptr);
        for (ValueRef part : {a, b})
          EXPECT_NE(both->find([&](const Value& one) { return one.facts.device == part->facts.device; }), nullptr);
      }
    }
  }
}

}  // namespace
}  // namespace castlint

#include "analyzer/config/pins.h"

#include <gtest/gtest.h>

namespace castlint {
namespace {

std::string pin(std::string_view text) {
  const VersionRange range = find_pin(text, "torch");
  return (range.lowest ? range.lowest->text() : "") + ".." + (range.below ? range.below->text() : "");
}

TEST(Pins, AreReadAsPackagingToolsWriteThem) {
  EXPECT_EQ(pin("numpy\r\ntorch==1.10.1+cu113\r\n"), "1.10.1..1.10.2");
  EXPECT_EQ(pin("torch >= 1.8, <2  # old"), "1.8..2.0");
  EXPECT_EQ(pin("Torch[opt]~=2.1.0"), "2.1..2.2");
  EXPECT_EQ(pin("torch==1.11.*"), "1.11..1.12");
  EXPECT_EQ(pin("install_requires=['torchvision==0.9', 'torch<=1.9']"), "..1.10");
  EXPECT_EQ(pin("torch = \"^2.1\""), "2.1..3.0");
  EXPECT_EQ(pin("torch = { version = \"2.4.0\", source = \"gpu\" }"), "2.4..2.4.1");
}

TEST(Pins, OtherPackagesAndCommentsAreNotPins) {
  EXPECT_EQ(pin("# torch==1.4\nefficientnet-torch==0.7\ntorchaudio==0.9\npytorch_lightning==1.2\ntorch"), "..");
}

}  // namespace
}  // namespace castlint

#include <gmock/gmock.h>

#include "support/sandbox.h"

namespace castlint {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Fixes, ANewerApiNamesItsReleaseUnlessAPinAssuresIt) {
  const Sandbox sandbox;
  sandbox.write("a.py", "import torch\nscaler = torch.cuda.amp.GradScaler()\n");
  EXPECT_THAT(sandbox.run("check").out, HasSubstr("`torch.amp.GradScaler` needs PyTorch 2.3"));
  sandbox.write("requirements.txt", "torch>=2.3\n");
  EXPECT_THAT(sandbox.run("check").out, Not(HasSubstr("needs PyTorch")));
}

TEST(Fixes, ANameStaysForThoseWhoImportALinkToItsFile) {
  const Sandbox sandbox;
  sandbox.write("lib/common.py", "import torch\nIds = torch.LongTensor\nx = Ids([1])\n");
  sandbox.write("user.py", "from other_name import Ids\n");
  std::filesystem::create_symlink("lib/common.py", sandbox.root() / "other_name.py");
  sandbox.run("check --fix --validate off");
  EXPECT_THAT(sandbox.read("lib/common.py"), HasSubstr("Ids = torch.LongTensor\nx = torch.tensor("));
}

TEST(Fixes, TheCacheKeepsSafeAndPlainFormsApart) {
  const Sandbox sandbox;
  sandbox.write("a.py", "import torch\nx = torch.LongTensor([1])\n");
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(sandbox.run("check --output-format json").out, HasSubstr(R"(device=\"cpu\")"));
    EXPECT_THAT(sandbox.run("check --output-format json --unsafe-fixes").out, Not(HasSubstr(R"(device=\"cpu\")")));
  }
}

}  // namespace
}  // namespace castlint

// The cache, the number of threads and the order of the arguments never change a result.

#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "base/file_io.h"
#include "support/case_file.h"
#include "support/sandbox.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;

// Texts for each file, which depend on each other in every way that the cache must notice.
const std::map<std::string, std::vector<std::string>> kVersions{
    {"kinds.py",
     {"Make = list\n", "import torch\nMake = torch.LongTensor\n", "import torch\nMake = torch.tensor\n",
      "import torch\nMake = torch.LongTensor  # castlint: ignore[CL101]\n"}},
    {"middle.py",
     {"from kinds import *\n", "from kinds import Make\n", "Make = tuple\n",
      "from kinds import *\n__all__ = ['other']\n"}},
    {"user.py",
     {"from middle import *\ndef f(x):\n    return Make([1]), isinstance(x, Make)\n",
      "import middle\n\ny = middle.Make([2])\n"}},
    {"sizes.py",
     {"import torch\nN = 3\ndef f(n):\n    return torch.FloatTensor(n), torch.FloatTensor(N), torch.Tensor([1])\n"}},
    {"caller.py",
     {"", "import sizes\nsizes.f(2)\n", "import sizes\nsizes.f([2])\n", "import sizes\nsizes.N = [1]\n",
      "import torch\ntorch.set_default_tensor_type('torch.cuda.FloatTensor')\n", "def broken(:\n"}},
    {"base.py", {"class Base:\n    def kind(self): ...\ndef f(b: Base):\n    return b.kind()([1]), b.kind\n"}},
    {"derived.py",
     {"",
      "import torch\nfrom base import Base\nclass D(Base):\n    def kind(self):\n        return torch.LongTensor\n"}},
    {"castlint.toml", {"", "ignore = ['CL101']\n", "torch-version = '1.10'\n"}},
};

// A project in which each @ stands for one of the choices below, in order. All lie inside definitions, so that most
// edits leave a module's shape as it is.
const std::map<std::string, std::string> kSkeletons{
    {"parts.py",
     "import torch\n"
     "def pad():\n    @\n"
     "def kind():\n    return @\n"
     "def size():\n    return @\n"
     "def make(n):\n    return torch.FloatTensor(n)\n"
     "class Base(torch.nn.Module):\n"
     "    def __init__(self):\n        super().__init__()\n        self.bias = @\n"
     "    def forward(self, x):\n        return @\n"},
    {"whole.py",
     "import torch\nfrom parts import *\n"
     "def pad():\n    @\n"
     "def use(x):\n    return isinstance(x, kind()), kind()([1]), make(size())\n"
     "class Derived(Base):\n"
     "    def run(self):\n        return self.forward(@) + self.bias\n"},
};
const std::vector<std::vector<std::string>> kChoices{
    {"pass", "pass\n    pass", "torch.set_default_dtype(torch.half)", "return torch.Tensor([1])", "return ("},
    {"list", "torch.LongTensor", "torch.tensor", "torch.LongTensor  # castlint: ignore[CL101]"},
    {"3", "[3]", "(2,\n        3)", "len([])"},
    {"None", "torch.zeros(3)", "torch.zeros(3).half()", "torch.zeros(3).cuda()"},
    {"x", "x @ self.bias", "x + self.bias", "x.float()"},
    {"pass", "pass\n\n    pass", "return make([2.0])"},
    {"torch.ones(3)", "torch.ones(3).half()", "torch.ones(3, device='cuda')"},
};

class Caching : public testing::Test, protected Sandbox {
 protected:
  Caching() : outer_(std::getenv("CASTLINT_CACHE_DIR") != nullptr ? std::getenv("CASTLINT_CACHE_DIR") : "") {
    setenv("CASTLINT_CACHE_DIR", (root() / ".git/cache").c_str(), 1);
  }
  ~Caching() override { setenv("CASTLINT_CACHE_DIR", outer_.c_str(), 1); }

  std::string report(const std::string& arguments = "") const {
    const Result result = run("check --output-format json " + arguments);
    return result.out + result.err;
  }
  std::string cache_file() const { return fs::directory_iterator(root() / ".git/cache/projects")->path(); }
  // A file's stamp is trusted only when it is older than a tick of the clock.
  static void let_files_age() { std::this_thread::sleep_for(std::chrono::milliseconds(60)); }

 private:
  std::string outer_;
};

TEST_F(Caching, AnySeriesOfEditsGivesWhatAFreshRunGives) {
  std::mt19937 draw(0);
  for (const auto& [name, texts] : kVersions) write(name, texts[0]);
  std::set<std::string> reports;
  for (int round = 0; round < 300; ++round) {
    const auto& [name, texts] = *std::next(kVersions.begin(), static_cast<ptrdiff_t>(draw() % kVersions.size()));
    draw() % 25 == 0 ? static_cast<void>(fs::remove(name)) : write(name, texts[draw() % texts.size()]);
    if (round % 20 == 0) let_files_age();
    const std::string paths = draw() % 3 == 0 && fs::exists("user.py") ? "user.py" : "";
    const std::string fresh = report("--no-cache " + paths);
    ASSERT_EQ(report(paths), fresh) << "round " << round;
    reports.insert(fresh);
  }
  EXPECT_GT(reports.size(), 30);
}

TEST_F(Caching, EditsInsideDefinitionsGiveWhatAFreshRunGives) {
  std::mt19937 draw(0);
  std::vector<size_t> chosen(kChoices.size());
  std::set<std::string> reports;
  for (int round = 0; round < 400; ++round) {
    const size_t edited = draw() % kChoices.size();
    chosen[edited] = draw() % kChoices[edited].size();
    size_t next = 0;
    for (const auto& [name, skeleton] : kSkeletons) {
      std::string text;
      for (const char letter : skeleton) {
        text += letter == '@' ? kChoices[next][chosen[next]] : std::string(1, letter);
        next += letter == '@' ? 1 : 0;
      }
      write(name, text);
    }
    const std::string fresh = report("--no-cache");
    ASSERT_EQ(report(), fresh) << "round " << round;
    reports.insert(fresh);
  }
  EXPECT_GT(reports.size(), 100);
}

TEST_F(Caching, AWarmRunWritesNothingAndCanStillFix) {
  write("a.py", "import torch\nx = torch.LongTensor([1])\n");
  let_files_age();
  const std::string cold = report();
  const auto written = fs::last_write_time(cache_file());
  let_files_age();
  EXPECT_EQ(report(), cold);
  EXPECT_EQ(fs::last_write_time(cache_file()), written);
  EXPECT_EQ(run("check --fix --validate off").status, 0);
}

TEST_F(Caching, AnEditThatKeepsTheSizeAndTheTimeIsNoticed) {
  write("a.py", "import torch\nx = torch.LongTensor([1])\n");
  const auto time = fs::last_write_time("a.py");
  let_files_age();
  report();
  write("a.py", "import torch\nx = torch.long_empty([1])\n");
  fs::last_write_time("a.py", time);
  let_files_age();
  EXPECT_EQ(report(), "[]\n");
}

TEST_F(Caching, ADamagedOrUnwritableCacheIsAsGoodAsNone) {
  for (const auto& [name, texts] : kVersions) write(name, texts[texts.size() > 1 && name != "castlint.toml" ? 1 : 0]);
  let_files_age();
  const std::string wanted = report();
  const std::string file = cache_file();
  const std::string whole = read_file(file);
  for (size_t at = 0; at < whole.size(); at += whole.size() / 40) {
    std::string damaged = whole;
    damaged[at] ^= 1;
    write_file(file, at % 2 == 0 ? damaged : whole.substr(0, at));
    ASSERT_EQ(report(), wanted);
  }
  fs::remove_all(".git/cache");
  write(".git/cache", "a file in the place of the folder");
  EXPECT_EQ(report(), wanted);
}

TEST_F(Caching, ThreadsAndTheOrderOfPathsDoNotMatter) {
  std::string forwards;
  std::string backwards;
  for (const Case& one : all_cases()) {
    for (const auto& [name, text] : one.files) write(one.name + "/" + name, text);
    forwards += " " + one.name;
    backwards = " " + one.name + backwards;
  }
  let_files_age();
  setenv("CASTLINT_THREADS", "1", 1);
  const std::string wanted = report("--no-cache" + forwards);
  setenv("CASTLINT_THREADS", "7", 1);
  EXPECT_EQ(report(backwards), wanted);
  EXPECT_EQ(report("--diff" + backwards), report("--diff --no-cache" + forwards));
  EXPECT_EQ(report(forwards), wanted);
  unsetenv("CASTLINT_THREADS");
}

}  // namespace
}  // namespace castlint

#include "analyzer/config/pins.h"

#include <gmock/gmock.h>

#include "support/sandbox.h"

namespace castlint {
namespace {

using PinFiles = std::vector<std::pair<std::string, std::string>>;

// The releases of torch that these files allow, as "lowest..below".
std::string pinned(const PinFiles& files) {
  const Sandbox sandbox;
  for (const auto& [name, text] : files) sandbox.write(name, text);
  const Pins pins = read_pins(sandbox.root(), {});
  const VersionRange range = pins.versions().torch;
  return (range.lowest ? range.lowest->text() : "") + ".." + (range.below ? range.below->text() : "") +
         (pins.problems.empty() ? "" : " " + pins.problems[0].second);
}

// Each row is the text of the file, and what it allows.
void expect_pins(const std::string& name, const PinFiles& rows, const std::string& start = "") {
  for (const auto& [text, range] : rows) EXPECT_EQ(pinned({{name, start + text}}), range) << name << ": " << text;
}

TEST(Pins, InstructionsCountWhereNothingElseDoes) {
  expect_pins("README.md", {
                               {"```\npip install torch==1.12.0+cu113 torchvision==0.13.0\n```", "1.12..1.12.1"},
                               {"Run `conda install pytorch=1.4 -c pytorch`.", "1.4..1.5"},
                               {"- PyTorch == 1.7.\r\n", "1.7..1.8"},
                               {"PyTorch >= 1.7, torch=1.1+, torch==1.4 or later, PyTorch=76.3\n# torch==1.4.0", ".."},
                               {"pip install torch==1.9.0\npip install torch==2.4.0", "1.9..2.4.1"},
                               {"pip install efficientnet-pytorch==0.7.1 my_torch==0.1 torch", ".."},
                               {"## With PyTorch==1.4 or torch==2.4.0", "1.4..2.4.1"},
                               {"torch=1 torch==... torch==", ".."},
                           });
  EXPECT_EQ(pinned({{"install.sh", "pip install torch==1.4.0"}}), "1.4..1.4.1");
  EXPECT_EQ(pinned({{"Dockerfile", "RUN pip install torch==1.4.0"}, {"requirements.txt", "torch\n"}}), "1.4..1.4.1");
  EXPECT_EQ(pinned({{"README.md", "pip install torch==1.4.0"}, {"requirements.txt", "torch>=2.1\n"}}), "2.1..");
  EXPECT_EQ(pinned({{"README.md", "torch==2.4.0"}, {"environment.yml", "dependencies: [python=3.7]"}}),
            pinned({{"environment.yml", "dependencies: [python=3.7]"}}));
  EXPECT_THAT(pinned({{"README.md", "torch==2.4.0"}, {"requirements.txt", "-r missing.txt"}}),
              testing::StartsWith("0.0.. "));
}

TEST(Pins, SpecifiersFollowPep440) {
  expect_pins("requirements.txt",
              {
                  {"numpy\r\ntorch==1.10.1+cu113\r\n", "1.10.1..1.10.2"},
                  {"torch==2.1", "2.1..2.1.1"},
                  {"torch==1.11.*", "1.11..1.12"},
                  {"torch >= 1.8, <2  # old", "1.8..2.0"},
                  {"torch (>=1.8)", "1.8.."},
                  {"Torch[opt]~=2.1.0", "2.1..2.2"},
                  {"torch~=2.1", "2.1..3.0"},
                  {"torch<=1.9", "..1.9.1"},
                  {"torch>2.2", "2.2.1.."},
                  {"torch>=2.2,!=2.2.*", "2.3.."},
                  {"torch!=2.1.0", "0.0.."},
                  {"torch==2.3.0.dev20231215", "2.2..2.3.1"},
                  {"torch>=1.8\ntorch<2", "1.8..2.0"},
                  {"torch==1.9.0\ntorch==2.4.0", "1.9..2.4.1"},
                  {"torch==2.1.0 \\\n  --hash=sha256:ab \\\n  --hash=sha256:cd\n  # via x", "2.1..2.1.1"},
                  {"--extra-index-url https://x.example/torch\n-e .\ntorch", ".."},
                  {"pytorch=1.10.0=py3.8_cuda11.3_0", "1.10..1.10.1"},
                  {"# torch==1.4\nefficientnet-torch==0.7\ntorchaudio==0.9\npytorch_lightning==1.2\ntorch", ".."},
              });
}

TEST(Pins, AUrlPinsWhatItsFileNameSays) {
  expect_pins("requirements.txt",
              {
                  {"torch @ https://x.example/torch-1.13.1%2Bcu117-cp310-cp310-linux_x86_64.whl", "1.13.1..1.13.2"},
                  {"https://x.example/cu/torch-2.0.1-cp39-none-any.whl#sha256=ab ; os_name == 'posix'", "2.0.1..2.0.2"},
                  {"./wheels/torch-2.1.0-cp39-none-any.whl", "2.1..2.1.1"},
                  {"torch @ git+https://x.example/pytorch.git@main", "0.0.."},
                  {"-e git+ssh://git@x.example/fork.git@a1#egg=torch", "0.0.."},
                  {"git+https://x.example/pytorch/pytorch.git@release/2.1", "0.0.."},
                  {"git+https://x.example/pytorch/vision.git", ".."},
              });
}

TEST(Pins, EveryPinThatAMarkerMayChooseCounts) {
  const std::string by_python = "torch==2.4.0; python_version >= '3.8'\ntorch==1.13.1; python_version < \"3.8\"\n";
  expect_pins("requirements.txt",
              {
                  {by_python, "1.13.1..2.4.1"},
                  {"torch>=2.0\ntorch<2.3; sys_platform == 'darwin' and platform_machine == 'x86_64'", "2.0.."},
                  {"torch>=2.0; os_name == 'nt'\ntorch>=2.4; (os_name != 'nt' or extra == 'a')", "2.0.."},
                  {"torch==2.4.0; 'linux' in sys_platform\ntorch==2.1.0; platform_machine == 'ppc64le'", "2.1..2.4.1"},
                  {"torch==2.4.0; os_name == 'nt'\ntorch==2.1.0; nonsense (", "2.1..2.4.1"},
              });
  for (const auto& [python, range] : PinFiles{{">=3.8", "2.4..2.4.1"}, {"<3.8", "1.13.1..1.13.2"}}) {
    EXPECT_EQ(pinned({{"requirements.txt", by_python}, {"pyproject.toml", "project.requires-python='" + python + "'"}}),
              range);
  }
}

TEST(Pins, PythonDecidesWhatCanBeInstalled) {
  expect_pins("pyproject.toml",
              {
                  {"'>=3.12'\ndependencies = ['torch>=1.8']", "2.2.."},
                  {"'>=3.12'\ndependencies = ['torch==1.8.0']", "1.8..1.8.1"},
                  {"'>=3.8'\ndependencies = ['torch']", ".."},
                  {"'==3.8.*'\ndependencies = ['torch']", "1.4..2.5"},
                  {"'<3.8'", "..2.0"},
              },
              "[project]\nrequires-python = ");
}

TEST(Pins, IncludesAndConstraintsAreFollowed) {
  for (const std::string option : {"-r ", "-r", "--requirement=", "-c ", "--constraint "}) {
    EXPECT_EQ(pinned({{"requirements.txt", "torch>=1.8\n" + option + "deps/a.txt # all"},
                      {"deps/a.txt", "-r b.txt"},
                      {"deps/b.txt", "-r ../requirements.txt\ntorch<2"}}),
              "1.8..2.0");
  }
  for (const auto& file : PinFiles{{"setup.cfg", "[options]\ninstall_requires = file: a.txt"},
                                   {"setup.py", "setup(install_requires=open('a.txt').readlines())"},
                                   {"environment.yml", "dependencies:\n- pip:\n  - -r a.txt"},
                                   {"pyproject.toml", "tool.setuptools.dynamic.dependencies.file = ['a.txt']"}})
    EXPECT_EQ(pinned({file, {"a.txt", "torch==2.1.0"}}), "2.1..2.1.1") << file.first;
}

TEST(Pins, PyprojectCountsWhatIsInstalledWithTheProject) {
  expect_pins("pyproject.toml",
              {
                  {"[build-system]\nrequires = ['torch>=2.4']\n[project]\ndependencies = ['torch>=2.1']", "2.1.."},
                  {"[project]\ndescription = 'torch==1.4'", ".."},
                  {"[project]\ndependencies = ['torch>=2.1']\noptional-dependencies.fast = ['torch>=2.4']", "2.1.."},
                  {"[project]\ndependencies = ['torch']\noptional-dependencies.old = ['torch==1.9.0']", "1.9.."},
                  {"[project.optional-dependencies]\na = ['torch==2.1.0']\nb = ['torch==2.4.0']", "2.1..2.4.1"},
                  {"[dependency-groups]\ndev = [{include-group = 'a'}, 'torch>=2.2']", "2.2.."},
                  {"[project]\ndependencies = ['torch']\n[tool.uv]\nconstraint-dependencies = ['torch<2']", "..2.0"},
                  {"[tool.uv.sources]\ntorch = {url = 'https://x.example/torch-2.0.0-py3-none-any.whl'}", "2.0..2.0.1"},
              });
}

TEST(Pins, PoetryAndPipenvHaveRulesOfTheirOwn) {
  expect_pins(
      "pyproject.toml",
      {
          {"'^2.1'", "2.1..3.0"},
          {"'^0.4'", "0.4..0.5"},
          {"'^0.0.3'", "0.0.3..0.0.4"},
          {"'~1.10'", "1.10..1.11"},
          {"'~1'", "1.0..2.0"},
          {"'~=1.10'", "1.10..2.0"},
          {"'2.1.0'", "2.1..2.1.1"},
          {"'*'", ".."},
          {"'>=1.8 <1.10 || 2.1.*'", "1.8..2.2"},
          {"{source='cuda', version='2.1.0'}", "2.1..2.1.1"},
          {"{git='https://x.example/pytorch'}", "0.0.."},
          {"[{version='2.1.0', platform='linux'}, {version='2.4.0', platform='darwin'}]", "2.1..2.4.1"},
          {"[{version='1.9.0', python='<3.9'}, {version='2.4.0', python='>=3.9'}]\npython='^3.10'", "2.4..2.4.1"},
      },
      "[tool.poetry.dependencies]\ntorch=");
  expect_pins("Pipfile", {{"[packages]\ntorch = {version = '==2.1.0', index = 'gpu'}", "2.1..2.1.1"},
                          {"[packages]\ntorch = '*'\n[requires]\npython_version = '3.7'", "..2.0"}});
}

TEST(Pins, CondaHasRulesOfItsOwn) {
  expect_pins("environment.yml",
              {
                  {"pytorch=1.10", "1.10..1.11"},
                  {"pytorch==1.10", "1.10..1.10.1"},
                  {"pytorch 2.1.0", "2.1..2.1.1"},
                  {"pytorch 2.1.* *cuda*", "2.1..2.2"},
                  {"pytorch::pytorch-gpu=1.9.0=py3.8_cuda11", "1.9..1.9.1"},
                  {"pytorch >= 1.8, <2.0a0|2.1*", "1.8..2.2"},
                  {"pytorch[version='>=1.8,<2', build=cpu]", "1.8..2.0"},
                  {"pytorch-cuda=11.8", ".."},
                  {"python=3.7\n  - pytorch", "..2.0"},
                  {"pip:\n    - torch==2.1.0", "2.1..2.1.1"},
              },
              "name: torch=1\ndependencies:\n  - ");
}

TEST(Pins, RepeatedAlternativesDoNotMultiply) {
  std::string text = "dependencies:\n";
  for (int line = 0; line < 60; ++line) text += "- pytorch 2.1.*|2.1.*|2.*\n";
  EXPECT_EQ(pinned({{"environment.yml", text}}), "2.0..3.0");
}

TEST(Pins, SetupFilesAreReadAndNeverRun) {
  expect_pins(
      "setup.py",
      {
          {"extras = {'compile': ['torch>=2.4']}\nsetup(install_requires=['torch>=2.1'], extras_require=extras)",
           "2.1.."},
          {"setup(keywords=['torch'], setup_requires=['torch>=1.0'], install_requires=['torch>=1.8', 'torch<2'])",
           "1.8..2.0"},
          {"def needs():\n    return [\n        'torch' '==2.1.0',  # torch==1.0\n    ]", "2.1..2.1.1"},
          {"print('torch>=1.8 is required')\nversion = deps['torch']", ".."},
          {"setup(install_requires=[f'torch=={version}'])", "0.0.."},
          {"setup(install_requires=['torch>=1.8'], python_requires='>=3.12')", "2.2.."},
      });
  expect_pins(
      "setup.cfg",
      {
          {"[metadata]\nsummary = torch==1.0\n[options]\ninstall_requires =\n  numpy\n\n  torch>=2.1  # c\n", "2.1.."},
          {"[options]\npython_requires = >=3.12\n[options.extras_require]\ngpu = torch<2.6", "2.2..2.6"},
      });
}

TEST(Pins, LockFilesCountAndNarrowNoDeclaredRange) {
  const std::string lock =
      "version = 1\n[[package]]\nname = 'torchvision'\nversion = '0.9'\ndependencies = [{name = 'torch'}]\n"
      "[[package]]\nname = 'torch'\nversion = '2.2.2'\n[package.extras]\nopt = ['x']\n"
      "[[package]]\nname = 'torch'\nversion = '2.5.1+cpu'\n";
  for (const char* name : {"uv.lock", "poetry.lock", "pdm.lock"}) EXPECT_EQ(pinned({{name, lock}}), "2.2.2..2.5.2");
  EXPECT_EQ(pinned({{"pylock.toml", "[[packages]]\nname = 'torch'\nversion = '2.1.0'"}}), "2.1..2.1.1");
  EXPECT_EQ(pinned({{"Pipfile.lock", R"({"default": {"torch": {"version": "==2.1.0"}}})"}}), "2.1..2.1.1");
  EXPECT_EQ(pinned({{"conda-lock.yml", "package:\n- name: a\n  version: '1'\n- name: pytorch\n  version: 2.1.0\n"}}),
            "2.1..2.1.1");
  EXPECT_EQ(pinned({{"uv.lock", lock}, {"pyproject.toml", "project.dependencies = ['torch']"}}), "2.2.2..2.5.2");
  EXPECT_EQ(pinned({{"uv.lock", lock}, {"pyproject.toml", "project.dependencies = ['torch>=1.9']"}}), "1.9..");
  EXPECT_EQ(pinned({{"requirements-docs.txt", "torch==1.9.0"}}), "1.9..") << "it says nothing of the newest in use";
}

TEST(Pins, WhatCannotBeReadIsNamedAndMayBeAnyRelease) {
  expect_pins("requirements.txt", {{"numpy\ntorch>=two", "0.0.. line 2: `torch>=two` is not a valid requirement"},
                                   {"-r gone.txt", "0.0.. No such file or directory"},
                                   {"numpy>=two\ntorch==2.1.0", "2.1..2.1.1"}});
  const Sandbox sandbox;
  sandbox.write("a/train.py", "import torch\nscaler = torch.cuda.amp.GradScaler()\n");
  sandbox.write("requirements.txt", "torch>=2.4");
  sandbox.write("b/pyproject.toml", "[project");
  EXPECT_THAT(sandbox.findings("a"), testing::ElementsAre("a/train.py:2 CL106"));
  EXPECT_EQ(sandbox.run("check a").err, "") << "b has no bearing on it";
  sandbox.write("requirements.txt", "-r gone.txt");
  EXPECT_THAT(sandbox.run("check a").err, testing::HasSubstr("the pins in gone.txt were not all read: No such file"));
  EXPECT_THAT(sandbox.findings("a"), testing::IsEmpty());
  sandbox.write("requirements.txt", "torch<2.6");
  EXPECT_THAT(sandbox.findings("a"), testing::IsEmpty()) << "an upper bound allows old releases";
}

}  // namespace
}  // namespace castlint

#include <gmock/gmock.h>

#include "analyzer/cpp/client.h"
#include "support/sandbox.h"

namespace castlint {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kLegacyCpp = "#include <ATen/ATen.h>\nbool f(at::Tensor x) { return x.type().is_cuda(); }\n";

class ClangHelper : public testing::Test, protected Sandbox {
 protected:
  void SetUp() override {
    if (find_clang_helper().empty()) GTEST_SKIP() << "built without Clang";
  }
  ~ClangHelper() override { unsetenv("CASTLINT_CLANG"); }

  // Runs `script` for a request that mentions "bad", and the real helper for any other.
  std::string misbehave(const std::string& script) {
    write("helper", "#!/bin/sh\nread -r request\ncase $request in *bad.cpp*) " + script +
                        ";; esac\nprintf '%s\\n' \"$request\" | " + find_clang_helper() + "\n");
    std::filesystem::permissions("helper", std::filesystem::perms::owner_all);
    write("bad.cpp", kLegacyCpp);
    write("good.cpp", kLegacyCpp);
    setenv("CASTLINT_CLANG", (root() / "helper").c_str(), 1);
    return root() / "helper";
  }
};

TEST_F(ClangHelper, ACrashCostsOneFile) {
  misbehave("kill -SEGV $$");
  EXPECT_THAT(run("check").err, HasSubstr("bad.cpp was not checked: castlint-clang failed: it was ended by signal 11"));
  EXPECT_THAT(findings(), ElementsAre("good.cpp:2 CL151"));
}

TEST_F(ClangHelper, IgnoreCommentsStayOutOfStrings) {
  for (const std::string literal : {"R\"(must be\non the GPU)\"", "\"must be \\\non the GPU\""}) {
    const std::string text =
        "#include <torch/extension.h>\nvoid f(at::Tensor x) { TORCH_CHECK(x.type().is_cuda(), " + literal + "); }\n";
    write("a.cpp", text);
    EXPECT_THAT(run("check --add-ignores").err, HasSubstr("CL151 is left"));
    EXPECT_EQ(read("a.cpp"), text);
  }
}

TEST_F(ClangHelper, SoDoesATimeOut) {
  const std::string helper = misbehave("exec sleep 30");
  CppProject project;
  project.add(root() / "bad.cpp");
  std::map<uint64_t, std::string> known;
  const CppResult result =
      read_cpp(helper, project, project.requests({root() / "bad.cpp"}), std::chrono::seconds(1), known);
  EXPECT_THAT(result.failures.at(root() / "bad.cpp"), HasSubstr("no answer in 1 s"));
}

TEST_F(ClangHelper, IsNotStartedForFilesThatCannotMatter) {
  misbehave("exit 1");
  write("bad.cpp", "#include <any>\nbool f(std::any x) { return x.type() == typeid(int); }\n");
  EXPECT_EQ(run("check").err, "");
}

TEST_F(ClangHelper, ItsAbsenceIsSaid) {
  write("a.cpp", kLegacyCpp);
  setenv("CASTLINT_CLANG", "/missing", 1);
  EXPECT_THAT(run("check").err, HasSubstr("1 C++ file was not checked: castlint was built without Clang"));
}

TEST_F(ClangHelper, WhatCannotBeToldIsSaid) {
  write("a.cpp", "#include <ATen/ATen.h>\n#define FIRST(t) t.data<float>()\n");
  EXPECT_THAT(run("check").err,
              HasSubstr("a.cpp: it could not be told whether `type()` or `data<T>()` is a tensor's at line 2"));
}

TEST_F(ClangHelper, FixesKeepEveryOtherByte) {
  for (const std::string start : {"\xEF\xBB\xBF// caf\xC3\xA9\r\n", "// caf\xE9 \xB2\xE2\r\n"}) {
    write("caf\xE9.cpp", start + "#include <ATen/ATen.h>\r\nbool f(at::Tensor x) {\r\n\treturn x.type().is_cuda(); }");
    EXPECT_EQ(run("check --fix --validate off").status, 0);
    EXPECT_EQ(read("caf\xE9.cpp"),
              start + "#include <ATen/ATen.h>\r\nbool f(at::Tensor x) {\r\n\treturn x.is_cuda(); }");
  }
}

}  // namespace
}  // namespace castlint

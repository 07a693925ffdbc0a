#include "gpu_validate/validator.h"

#include <gmock/gmock.h>

#include "support/sandbox.h"

namespace castlint {
namespace {

using testing::HasSubstr;

constexpr const char* kFixable = "import torch\nx = torch.LongTensor([1])\n";

class Validating : public testing::Test, protected Sandbox {
 protected:
  // A stand-in for Python, for what a real worker cannot be made to do.
  void write_worker(const std::string& script) {
    write("worker", "#!/bin/sh\necho '{\"torch\": \"2.0\", \"cuda\": false}'\n" + script);
    std::filesystem::permissions("worker", std::filesystem::perms::owner_all);
  }
};

TEST_F(Validating, FixRunsFirstAndSaysWhatRan) {
  write("a.py", std::string(kFixable) + "y = torch.cuda.LongTensor([1])\n");
  write("torch.py", "raise SystemExit('the project was imported')\n");
  write("conftest.py", read("torch.py"));
  write("sitecustomize.py", read("torch.py"));
  setenv("PYTHONPATH", ".", 1);
  const Result result = run("check --fix --device cpu --validate required --python " CASTLINT_PYTHON " a.py");
  EXPECT_THAT(result.out, HasSubstr("Fixed 1 finding (1 confirmed on real tensors)."));
  EXPECT_THAT(read("a.py"), HasSubstr("torch.cuda.LongTensor")) << "a CPU twin does not satisfy `required`";
  EXPECT_THAT(run("check --fix --device cpu --python " CASTLINT_PYTHON " a.py").out,
              HasSubstr("1 checked only through a CPU twin"));
  unsetenv("PYTHONPATH");
}

TEST_F(Validating, WithoutPyTorchFixSaysSoAndRequiredWritesNothing) {
  write("a.py", kFixable);
  EXPECT_EQ(run("check --fix --validate required --python ./missing").status, 2);
  EXPECT_EQ(read("a.py"), kFixable);
  const Result result = run("check --fix --python ./missing");
  EXPECT_THAT(result.err, HasSubstr("the fixes were not validated"));
  EXPECT_THAT(result.out, HasSubstr("1 not validated"));
}

TEST_F(Validating, EveryFormatSaysWhatWasNotValidated) {
  for (const std::string format : {"full", "concise", "json", "github", "sarif", "gitlab", "rdjson"}) {
    write("a.py", kFixable);
    for (const char* failure : {"exit 0", R"(read -r job; echo '{"status": "not-run", "detail": "no memory"}')"}) {
      write_worker(failure);
      const Result result = run("check --fix --python ./worker --output-format " + format);
      EXPECT_THAT(result.err, HasSubstr("a.py:2:5: the fix is withheld, since the validator failed"));
      EXPECT_EQ(result.status, 1);
      EXPECT_EQ(read("a.py"), kFixable);
    }
    EXPECT_THAT(run("check --fix --python ./missing --output-format " + format).err, HasSubstr("were not validated"));
    EXPECT_NE(read("a.py"), kFixable);
  }
}

TEST_F(Validating, ADroppedMoveToTheGpuIsHeldAgainstWhatWasMeant) {
  write("a.py", "import torch\ndef f(x: torch.Tensor):\n    x.cuda()\n    return x\n");
  write_worker("head -n 1 > " + (root() / "job").string());
  run("validate --python ./worker");
  EXPECT_THAT(read("job"), HasSubstr(R"j("reference":"$a.cuda()")j"));
}

TEST_F(Validating, ARefutedRewriteIsNeverWritten) {
  write("a.py", kFixable);
  write_worker(R"(while read -r job; do echo '{"status": "refuted", "device": "cpu", "detail": "no"}'; done)");
  EXPECT_THAT(run("check --fix --python ./worker").out, HasSubstr("1 fix was refuted"));
  EXPECT_EQ(read("a.py"), kFixable);
  EXPECT_EQ(run("validate --python ./worker").status, 1);
}

TEST_F(Validating, TheReportShowsWhatRanAndHowToReproduceIt) {
  write("a.py", kFixable);
  write_worker(
      R"(read -r job; printf '%s\n' '{"status": "refuted", "device": "cpu", "detail": "no", "operands": "lists", "elements": 3, "largest_error": 0.5, "largest_ulp": 2, "program": "a\nb"}')");
  EXPECT_THAT(run("validate --python ./worker").out,
              HasSubstr("    operands: lists\n    largest error: 0.5 (2 ULP) in 3 elements\n    at a.py:2:5 CL101\n    "
                        "To reproduce it:\n\n        a\n        b\n"));
  EXPECT_EQ(run("validate --python ./worker").err, "");
  EXPECT_THAT(run("validate --python ./worker", true).err, HasSubstr("Validating rewrite 1 of 1"));
}

TEST_F(Validating, AskingForAGpuThatIsNotThereIsAnError) {
  write("a.py", "");  // even with nothing to run
  write_worker("cat");
  const Result result = run("validate --device cuda --python ./worker");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("--device cuda needs a GPU"));
}

TEST_F(Validating, ACrashOrAHangCostsOneJob) {
  write_worker(
      R"(while read -r job; do case $job in *crash*) kill -SEGV $$;; *hang*) exec sleep 30;; esac; echo '{"status": "confirmed"}'; done)");
  Validator validator({.python = "./worker", .python_by_flag = true, .job_patience = std::chrono::seconds(1)});
  EXPECT_THAT(validator.validate(Rewrite{.before = "crash"}).detail, HasSubstr("signal 11"));
  EXPECT_THAT(validator.validate(Rewrite{.before = "hang"}).detail, HasSubstr("no answer in 1 s"));
  EXPECT_EQ(validator.validate(Rewrite{.before = "fine"}).status, Status::Confirmed);
}

}  // namespace
}  // namespace castlint

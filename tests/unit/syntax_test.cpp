#include <fmt/core.h>
#include <gmock/gmock.h>

#include "analyzer/python/module.h"
#include "base/text.h"

namespace castlint {
namespace {

using testing::ElementsAre;

Module module_of(const std::string& text) { return Module(std::make_shared<SourceFile>("test.py", text)); }

// The source with every inner node in angle brackets, which shows how it was grouped.
std::string grouped(const Module& module, const Node& node) {
  std::string text;
  uint32_t at = node.span.begin;
  for (const Node& child : node.children()) {
    if (child.span.size() == 0) continue;
    text.append(module.source().text({at, child.span.begin})).append(grouped(module, child));
    at = child.span.end;
  }
  text.append(module.source().text({at, node.span.end}));
  return node.size > 0 && node.kind < NodeKind::Block && !node.is(NodeKind::Comparison) ? "<" + text + ">" : text;
}

std::string grouped(const std::string& source) {
  const Module module = module_of(source);
  const Tree& tree = module.tree(module.units()[0]);
  return tree.problem ? std::string(tree.problem.message) : grouped(module, tree.root()[0]);
}

std::vector<std::string> problems(const std::string& source) {
  const Module module = module_of(source);
  std::vector<std::string> found;
  for (const Unit& unit : module.units()) {
    const SyntaxProblem problem = module.tree(unit).problem;
    found.push_back(problem ? fmt::format("{}: {}", module.source().position(problem.offset).row, problem.message)
                            : "ok");
  }
  return found;
}

std::string repeated(const std::string& piece, size_t count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

TEST(Lowering, RepairsWhatTheGrammarGroupsWrongly) {
  const std::pair<std::string, std::string> forms[] = {
      {"[*a.b(c)]", "<[<*<<a.b>(c)>>]>"},
      {"x = *a.shape, b", "x = <<*<a.shape>>, b>"},
      {"x[*a.b(c)]", "<x[<<*<<a.b>(c)>>>]>"},
      {"x: T[int] | None | B", "x: <<<T[int]> | None> | B>"},
      {"type(a).b = c", "<<type(a)>.b> = c"},
      {"type[a] = c", "<type[a]> = c"},
      {"(x := a if b else c)", "(<x := <a if b else c>>)"},
      {"a ^ b & c", "<a ^ <b & c>>"},
      {"a & b ^ c", "<<a & b> ^ c>"},
      {"a & b ^ c & d ^ e", "<<<a & b> ^ <c & d>> ^ e>"},
      {"(a ^ b) & c", "<(<a ^ b>) & c>"},
      {"await a ** b", "<<await a> ** b>"},
      {"f\"{a:=10}\"", "<f\"<{a:=10}>\">"},
      {"print >>f, a", "<<print >>f>, a>"},
      {"(a) = 1", "(a) = 1"},
      {"x = a.type in [1]", "x = <<a.type> in <[1]>>"},
      {"*(a, b), c = d", "<<*<(a, b)>>, c> = d"},
      {"with a if b else c as d: pass", "with <a if b else c> as d: pass"},
  };
  for (const auto& [source, expected] : forms) EXPECT_EQ(grouped(source), expected);
}

TEST(Lowering, AcceptsWhatTheGrammarRefuses) {
  for (const std::string source : {
           "def f():\n    return *[a], b",
           "x = a, *(b)",
           "for i in *[a], b: pass",
           "x[*(a)]",
           "def f():\n    x = (a +\n  b)",
           "def f():\n    x = (a.\n# note\n  b)",
           "class A:\n    @d\n  # note\n    def f(self): pass",
           "a: T[:, 2]",
           "a: T[int][str]",
           "a: T[int].b(c)",
           "def f(a: T[int] + 1) -> T[int](c): pass",
           "def f[T = int](): pass",
           "class A[T: int = int]: pass",
           "type X[T = int] = T",
           "f\"{a:=^10}\"",
           "b\"a\\U\"; y = 1",
           "def f():\n    f'''{g(\"a\",\n1)}'''",
           "if a:\r    b\rc = 1",
           "t'{a}'",
           "f'{a!r:>{width}} {{b}} \\N{DASH}'",
           "f\"{a[\"k\"]}\"",
           "try: pass\nexcept* A as e: pass",
           "match a:\n    case [b, *c] if b: pass",
           "lambda *a, **k: 1",
           "def f(a, /, *, b): pass",
           "x = 1if a else 2",
           "\fx = 1",
           "with (a as b, c as d): pass",
       }) {
    EXPECT_THAT(problems(source), testing::Each("ok")) << source;
  }
}

TEST(Lowering, EndsACommentAtALoneCarriageReturn) { EXPECT_EQ(grouped("# c\ra = b.c"), "a = <b.c>"); }

TEST(Outline, SplitsAFileIntoDefinitions) {
  const Module module = module_of(
      "import a\n@d\nclass B(C):\n    x = 1\n    def f(self):\n        self.y = g\nif a:\n    pass\nelse:\n    z = "
      "1\n");
  std::vector<std::string> units;
  for (const Unit& unit : module.units())
    units.push_back(fmt::format("{} {} {}", module.source().position(unit.span.begin).row, unit.name, unit.parent));
  EXPECT_THAT(units, ElementsAre("1  -1", "2 B -1", "4  1", "5 f 1", "7  -1"));
  EXPECT_TRUE(module.units()[3].mentions.has("g"));
  EXPECT_TRUE(module.units()[3].stores.has("y"));
  const auto binders = module.body().binders(NameSet::hash("z"));
  ASSERT_EQ(binders.size(), 1U);
  EXPECT_EQ(module.body().units()[binders[0].position], &module.units()[4]);
}

TEST(Outline, AnErrorCostsOnlyItsOwnDefinition) {
  EXPECT_THAT(problems("def f(:\n    pass\ndef g(): pass\n"), ElementsAre("1: a bracket is never closed", "ok"));
  EXPECT_THAT(problems("x = 'open\ny = 1\n"), ElementsAre("1: a string is never closed", "ok"));
  EXPECT_THAT(problems("class A:\n  def f(s):\n    x = = 1\n  def g(s): pass\n"),
              ElementsAre("ok", "3: invalid syntax", "ok"));
  EXPECT_THAT(problems("def f():\nx = 1\n"), ElementsAre("1: a block is empty", "ok"));
  EXPECT_THAT(problems("x = 1\n  y = 2\nz = 3\n"), ElementsAre("2: this line is indented for no reason", "ok"));
  EXPECT_THAT(problems("x = 1 +\ny\n"), ElementsAre("1: invalid syntax", "ok"));
  EXPECT_THAT(problems("print 'old'\n"), ElementsAre("1: invalid syntax"));
}

TEST(Outline, RefusesWhatWouldHarmTheParser) {
  EXPECT_THAT(problems("x = " + repeated("[", 100000) + repeated("]", 100000)),
              ElementsAre("1: brackets are nested more than 200 deep"));
  EXPECT_THAT(problems("x = 1" + repeated("+1", 20000)), ElementsAre("1: an expression is nested more than 500 deep"));
  EXPECT_THAT(problems("x = [" + repeated("1, ", 400000) + "]"), ElementsAre("1: it is larger than 1 MB"));
  std::string nested;
  for (size_t level = 0; level < 1000; ++level) nested += repeated(" ", level) + "if a:\n";
  EXPECT_THAT(problems(nested + repeated(" ", 1000) + "'text'\n"), ElementsAre("101: it is indented too deeply"));
}

TEST(Outline, TakesLongChainsAndCommentRuns) {
  EXPECT_THAT(problems("if a: pass\n" + repeated("elif a: pass\n", 5000)), ElementsAre("ok"));
  EXPECT_THAT(problems("def f():\n" + repeated("    # note\n", 10000) + "    pass\n"), ElementsAre("ok"));
}

}  // namespace
}  // namespace castlint

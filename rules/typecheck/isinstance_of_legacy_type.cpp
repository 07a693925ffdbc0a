#include <fmt/core.h>

#include <utility>

#include "analyzer/python/references.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"
#include "rules/typecheck/dtype_test.h"

namespace castlint::rules::isinstance_of_legacy_type {
namespace {

// Before a raw pointer goes to C, "dense, of this dtype and on the CPU" is exactly the question.
bool guards_raw_pointer(Site site) { return site.module->mentions("ctypes") && site.unit()->mentions.has("data_ptr"); }

// As in `if not isinstance(x, torch.FloatTensor): x = x.float()`, where a needless cast changes nothing.
bool only_spares_a_cast(const Event& call, const Facts& type) {
  const Node& branch = statement_of(call.node());
  if (!call.node().parent()->is(NodeKind::Unary) || !branch.is(NodeKind::If) || branch[2] || branch[1].size == 0)
    return false;
  const std::string_view name = call.site.at(call.node()[1]).text();
  const std::string_view first = call.site.at(branch[1][0]).text();
  if (type.device == DeviceKind::Cuda && first.starts_with(fmt::format("{} = ", name)) && first.ends_with(".cuda()"))
    return true;
  return branch[1].size == 1 && first == fmt::format("{0} = {0}.{1}()", name, info(type.dtype).method);
}

// Of a tensor that goes to NumPy, or comes from it or from a file, only the dtype is in question. A function that goes
// on to `data_parallel` means the device.
bool is_on_that_device(const Event& call, const Facts& type) {
  const auto has = [&](std::string_view word) { return call.site.unit()->mentions.has(word); };
  const Node* function = enclosing_definition(call.node());
  if (function == nullptr) return false;
  if (type.device == DeviceKind::Cuda) return has("data_parallel");
  const std::string name(call.site.at(call.node()[1]).text());
  const std::string_view code = call.site.at(*function).text();
  return contains(code, name + ".numpy()") ||
         ((contains(code, name + " = torch.from_numpy(") || has("map_location")) && !has("cuda") && !has("to"));
}

// The branch sends the tensor from the CPU to a device, so it is meant for none that is there already.
bool guards_a_move(const Event& call, const Facts& type) {
  if (type.device != DeviceKind::Cpu || !call.node().parent()->is(NodeKind::If)) return false;
  const Node& branch = *std::next(&call.node());
  if (branch.size != 1 || !one_of(branch[0].kind, {NodeKind::Return, NodeKind::Assign})) return false;
  const std::string_view code = call.site.at(branch[0].back()).text();
  return code.starts_with(fmt::format("{}.", call.site.at(call.node()[1]).text())) &&
         (code.ends_with(".cuda()") || (contains(code, ".to(") && code.ends_with("device)")));
}

// After a test for any tensor, with `or` or `elif`, the test changes nothing.
bool is_redundant(const Event& call) {
  const std::string_view name = call.site.at(call.node()[1]).text();
  for (const Node* inner = &call.node(); inner->parent() != nullptr; inner = inner->parent()) {
    const Node& outer = *inner->parent();
    if (!outer.is(NodeKind::If) && (!outer.is(NodeKind::Logical) || outer.op != Op::Or)) break;
    for (const std::string_view any : {"torch.Tensor", "Variable"}) {
      if (call.site.at(outer[0]).text() == fmt::format("isinstance({}, {})", name, any)) return true;
    }
    if (outer.is(NodeKind::If)) break;
  }
  return false;
}

void check(const Event& call, Context& context) {
  if (!call.calls("builtins.isinstance") || call.indirect || call.arguments.positional() != 2) return;
  std::vector<std::string> names;
  for_each_member(*call.arguments[1].value, [&](const Value& member, const Value*, bool) {
    if (member.is(Kind::LegacyType) && !member.legacy().is_base()) names.emplace_back(member.legacy().path());
  });
  bool reported = false;
  for_each_member(*call.arguments[1].value, [&](const Value& member, const Value* holder, bool) {
    if (!member.is(Kind::LegacyType) || member.legacy().is_base() || std::exchange(reported, true) ||
        guards_raw_pointer(call.site) || is_redundant(call) || only_spares_a_cast(call, member.facts) ||
        is_on_that_device(call, member.facts) || guards_a_move(call, member.facts))
      return;
    context
        .report(call.site, fmt::format("`isinstance` against `{}` tests the device and layout as well as the dtype",
                                       member.legacy().path()))
        .note(holder != nullptr ? holder->origin : member.origin, "the class is chosen here")
        .only_on(where_it_misses(call, names))
        .help("test the tensor's `dtype`, and its device if that matters")
        .propose(rewrite_isinstance(call, context));
  });
}

}  // namespace

extern const Rule kRule{
    .code = "CL202",
    .name = "isinstance-of-legacy-type",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .reads_dead_code = true,
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary = "`isinstance(x, torch.FloatTensor)` and its kin.",
    .explanation =
        R"(Such a test is true only for a dense tensor on the class's own device type, so it is silently false for
sparse tensors and on any other accelerator. A function that hands `data_ptr()` to ctypes means exactly that, and is not
reported. Nor is a test that only spares a cast or decides on a move, or one in a function that plainly works on that device.

When the classes cover both the CPU and CUDA, the fix tests the dtype alone. When they name one device type, it keeps
that test, for you to delete if it was not meant.)",
    .bad = R"(import torch


def is_single(value):
    return isinstance(value, (torch.FloatTensor, torch.cuda.FloatTensor))
)",
    .good = R"(import torch


def is_single(value):
    return torch.is_tensor(value) and value.dtype == torch.float32
)",
};

}  // namespace castlint::rules::isinstance_of_legacy_type

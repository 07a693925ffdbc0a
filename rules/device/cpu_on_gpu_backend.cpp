#include <fmt/core.h>

#include "analyzer/cpp/facts.h"
#include "base/text.h"
#include "rules/device/placement.h"

namespace castlint::rules::cpu_on_gpu_backend {
namespace {

// Whether a mesh is asked for its groups, or handed to code that may do only that, and PyTorch is not seen to spread a
// tensor over it. What is sent through the groups is checked where it is sent.
bool only_gives_groups(const Event& made, const Context& context) {
  ValueRef mesh = made.consumer->result;
  const auto is_mesh = [&](ValueRef value) { return value != nullptr && mesh != nullptr && value->id == mesh->id; };
  bool asked = false;
  for (const Event* event : context.events()) {
    const bool asks = is_mesh(event->receiver.value) && event->name == "get_group";
    const bool handed =
        event->kind == EventKind::Call && std::ranges::any_of(event->arguments, is_mesh, &Argument::value);
    if (handed && event->callee->is(Kind::External) && event->callee->text.starts_with("torch.")) return false;
    asked = asked || asks || handed;
  }
  return asked;
}

void check(const Event& event, Context& context) {
  const Meeting meeting = meeting_of(event, context);
  if (meeting.device != DeviceKind::Cpu || meeting.backend != "" || event.name == "device_type") return;
  if (event.name == "mesh" && only_gives_groups(event, context)) return;
  const std::string payload = event.name == "mesh"  ? "the mesh is on the CPU"
                              : event.name == "ddp" ? "the module is on the CPU"
                                                    : fmt::format("`{}` is given a CPU tensor", event.name);
  Report& report = context.report(event.site, fmt::format("{}, {}, and the backend {} does not serve the CPU",
                                                          machine_text(context), payload, event.receiver.value->text));
  note_meeting(report, event);
  report.help("move it to the GPU, or give the group a CPU backend too, as in \"cpu:gloo,cuda:nccl\"");
}

void check_cpp(const CppFact& fact, Reporter& reporter) {
  if (fact.kind != CppFact::Kind::Collective) return;
  reporter
      .report(fact.place,
              fmt::format("on any machine, `{}` is given a CPU tensor, and the backend nccl does not serve the CPU",
                          fact.name))
      .note(fact.tensor.made, "it is placed on the CPU here")
      .help("make it on a CUDA device");
}

}  // namespace

extern const Rule kRule{
    .code = "CL301",
    .name = "cpu-on-gpu-backend",
    .severity = Severity::Error,
    .events = on({EventKind::Collective}),
    .per_machine = true,
    .check = check,
    .check_cpp = check_cpp,
    .summary = "A CPU tensor, module or mesh on a process group that has no CPU backend.",
    .explanation =
        R"(A plain nccl group raises "No backend type associated with device type cpu". Object collectives, a gloo sub-group
and a backend string that lists both devices are all fine. When the backend is left out, or is one that castlint
does not know, nothing is reported. Nor is a CPU mesh that may only be asked for its groups.)",
    .bad = R"(import torch
import torch.distributed as dist

dist.init_process_group("nccl")
dist.all_reduce(torch.ones(1))
)",
    .good = R"(import torch
import torch.distributed as dist

dist.init_process_group("nccl")
torch.cuda.set_device(dist.get_node_local_rank())
dist.all_reduce(torch.ones(1, device="cuda"))
)",
};

}  // namespace castlint::rules::cpu_on_gpu_backend

#include <fmt/core.h>

#include "analyzer/infer/frame.h"
#include "analyzer/project/programs.h"
#include "base/text.h"
#include "rules/device/placement.h"
#include "rules/surroundings.h"

namespace castlint::rules::load_on_saved_device {
namespace {

bool is_bare(const Event* load) {
  if (load == nullptr || !load->calls("torch.load") || load->indirect ||
      load->arguments.find(1, "map_location") != nullptr || load->arguments.spread())
    return false;
  // A handler may load it again.
  return !is_in_try(load->site) && !is_under_test_of(load->site, "cuda gpu device map_location");
}

Report& report(const Event& load, std::string message, Context& context) {
  return context.report(load.site, std::move(message)).help("give it `map_location=\"cpu\"`");
}

Report& report_without_gpu(const Event& load, std::string_view what, Context& context) {
  return report(load, fmt::format("with no GPU, this raises for {}", what), context).only_on(OnlyOn::NoGpu);
}

// A method of a class that both saves and talks to other ranks, as a trainer does.
bool belongs_to_ranks(Site load) {
  const Module& module = *load.module;
  if (load.unit()->parent < 0 || !(module.mentions("cuda") || module.mentions("device"))) return false;
  const auto members = module.body(&module.units()[load.unit()->parent]).units();
  const auto calls = [&](std::string_view name, std::string_view path) {
    return std::ranges::any_of(members, [&](const Unit* member) {
      return module.read(*member).mentions.has(name) &&
             std::ranges::any_of(module.tree(*member).nodes, [&](const Node& node) {
               return node.is(NodeKind::Call) && node[0].text() == name &&
                      imported_path(module, node[0]).starts_with(path);
             });
    });
  };
  return calls("save", "torch.save") &&
         (calls("barrier", "torch.distributed.") || calls("all_reduce", "torch.distributed.") ||
          calls("DistributedDataParallel", "torch."));
}

// As it is written, in the call or where its variable is last set.
std::string_view spelling_of_file(const Event& load) {
  if (load.arguments.empty()) return "";
  const Node& given = *load.arguments[0].node;
  const std::vector<const Node*> bindings = given.is(NodeKind::Name)
                                                ? bindings_visible_at(*load.site.module, given, given.text())
                                                : std::vector<const Node*>();
  return load.site
      .at(!bindings.empty() && bindings.back()->parent()->is(NodeKind::Assign) ? *bindings.back()->parent() : given)
      .text();
}

// A file that the code itself names comes with the project, and is known to load.
bool is_fixed_file(const Event& load) { return spelling_of_file(load).find_first_of("\"'") != std::string_view::npos; }

void check_every_rank(const Event& load, const Event& use, Context& context) {
  const auto wraps = std::ranges::find_if(context.events(), [](const Event* call) {
    return call->kind == EventKind::Call && call->callee->is(Kind::External) &&
           call->callee->text.ends_with(".DistributedDataParallel") && call->arguments.named("device_ids") != nullptr;
  });
  // Only what the program saved itself is known to come from a GPU. A file for each rank comes from the right one.
  const std::string_view file = spelling_of_file(load);
  const Module& module = *load.site.module;
  const bool has_ranks = wraps != context.events().end() || belongs_to_ranks(load.site);
  if (!has_ranks || !module.mentions("save") || contains(file, "rank") || contains(lowercase(file), "pretrain") ||
      is_under_test_of(load.site, "rank master main") ||
      (is_under_test_of(load.site, "is_initialized") && load.site.unit()->mentions.has("map_location")))
    return;
  report(load, "every rank loads this onto the one GPU that saved it, and takes memory there", context)
      .note(wraps != context.events().end() ? (*wraps)->site : Site(), "each rank has its own GPU here")
      .note(use.site, "the weights are used here");
}

void check_fallback(const Event& load, const Event& use, Context& context) {
  // What the same run has saved, or loads once it has trained, was saved on this machine.
  const auto saves = [&](const Event* other) {
    return other->calls("torch.save") || (other->name == "backward" && other->site.unit() == load.site.unit() &&
                                          other->node().span.begin < load.node().span.begin);
  };
  if (context.machine().gpus != 0 || !is_provided_for(context) || std::ranges::any_of(context.events(), saves)) return;
  for (const HardwareGuard* guard : context.machine().guards) {
    const std::string_view chosen = guard->taken != nullptr ? guard->test.at(*guard->taken).text() : "";
    if ((guard->hardware & kAvailability) == 0 || !contains(chosen, "cpu") ||
        guard->taken->span.contains(load.node().span))
      continue;
    report_without_gpu(load, "weights that were saved from one, though the code provides for that machine", context)
        .note(guard->test, "this guard allows for no GPU")
        .note(use.site, "the weights are used here");
    return;
  }
}

bool may_be_cpu(const Argument& given) {
  return given.value->find([](const Value& one) {
    return one.is(Kind::Device) ? one.facts.device == DeviceKind::Cpu : one.is(Kind::Str) && one.text == "cpu";
  }) != nullptr;
}

// A program that only turns a checkpoint of a model into another file, and never speaks of a device.
void check_converter(const Event& load, Context& context) {
  const Module& module = *load.site.module;
  const auto mentioned = [&](std::string_view word) { return module.mentions(word); };
  // Whoever has an application's checkpoints has trained it, and so has a GPU.
  if (context.world().is_application() || &module != &context.world().module || module.is_test() ||
      !mentioned("__main__") || !mentioned("save") ||
      std::ranges::any_of(words("cuda device map_location backward"), mentioned))
    return;
  const auto opens_weights = [&](const Node& node) {
    return node.is(NodeKind::Subscript) && node[1].is(NodeKind::String) &&
           one_of(node[1].text(), {"model", "state_dict", "model_state_dict", "optimizer", "optim"}) &&
           load.node().parent()->is(NodeKind::Assign) &&
           load.site.at(node[0]).text() == load.site.at((*load.node().parent())[0]).text();
  };
  const auto save = std::find_if(std::ranges::find(context.events(), &load), context.events().end(),
                                 [](const Event* call) { return call->calls("torch.save"); });
  if (save == context.events().end() || std::ranges::none_of(module.tree(*load.site.unit()).nodes, opens_weights))
    return;
  report_without_gpu(load, "a checkpoint that was saved from one, though the program needs none", context)
      .note((*save)->site, "it is only saved again");
}

void check_load(const Event& load, Context& context) {
  if (const Node* ignored = unread_parameter(load.site, "map_location")) {
    context
        .report(load.site, "this loads onto the device that saved the file, whatever `map_location` the caller gives")
        .note(load.site.at(*ignored), "this parameter is never read")
        .help("pass `map_location` on");
  }
}

void check(const Event& call, Context& context) {
  if (is_bare(&call)) return check_load(call, context), check_converter(call, context);
  const Event* moved = call.receiver.producer;
  if ((call.name == "cpu" || (call.name == "to" && std::ranges::any_of(call.arguments, may_be_cpu))) &&
      is_bare(moved) && !moved->site.module->mentions("save") && !is_fixed_file(*moved))
    report_without_gpu(*moved, "a file that was saved from one, before it can be moved to the CPU", context);
  ValueRef loaded = call.name == "load_state_dict" ? call.arguments.value(0) : nullptr;
  const Event* load = loaded != nullptr && loaded->origin != nullptr ? loaded->origin->event : nullptr;
  const auto holds_no_tensor = [](const Value& owner) {
    return one_of(row_of(owner).behaviour, {Behaviour::Scheduler, Behaviour::Scaler});
  };
  // A whole checkpoint is loaded for its other parts too, and is reported where those are used.
  if (!is_bare(load) || call.receiver.value->find(holds_no_tensor) != nullptr) return;
  const std::string_view name = call.receiver.node->text();
  const std::string_view owner = name.substr(name.rfind('_') + 1);
  if (call.receiver.value->find(Kind::Unknown) != nullptr && one_of(owner, {"scheduler", "scaler"})) return;
  check_fallback(*load, call, context);
  check_every_rank(*load, call, context);
}

// Only the weights that a program saves from where they lie are known to come from a GPU.
bool concerns(const Finding& /*warning*/, const Programs& programs) {
  const auto saves_in_place = [](const Programs::Code& code) {
    const std::string rest = replace_all(code.text(), "cpu().state_dict", "");
    return code.module->mentions("torch") && (contains(rest, "state_dict") || rest.size() == code.text().size());
  };
  return programs.mention("Trainer") || std::ranges::any_of(programs.code_with("save"), saves_in_place);
}

}  // namespace

extern const Rule kRule{
    .code = "CL314",
    .name = "load-on-saved-device",
    .severity = Severity::Warning,
    .events = on({EventKind::Call}),
    .per_machine = true,
    .check = check,
    .concerns = concerns,
    .summary =
        "`torch.load` with no `map_location`, in code that is meant for another device than the one that saved the "
        "file.",
    .explanation =
        R"(Tensors are loaded onto the device that they were saved from, so code that falls back to the CPU fails for any checkpoint
from a GPU, even if it moves the result afterwards. It is not reported if it also saves, since it may load only its own files.

When every rank of a distributed trainer resumes this way, all of them take memory on the first GPU. Also reported are a
library's script that only converts a checkpoint, and so needs no GPU, and a function that ignores its own `map_location` parameter.)",
    .bad = R"(import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
model = torch.nn.Linear(4, 2).to(device)
model.load_state_dict(torch.load("weights.pt"))
)",
    .good = R"(import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
model = torch.nn.Linear(4, 2).to(device)
model.load_state_dict(torch.load("weights.pt", map_location="cpu"))
)",
};

}  // namespace castlint::rules::load_on_saved_device

// Process groups and meshes, and the places where a tensor or a device type meets their backend.
#include "analyzer/models/models.h"
#include "analyzer/torch/backends.h"
#include "base/text.h"

namespace castlint::models {
namespace {

constexpr std::string_view kGroup = "torch.distributed.ProcessGroup";
constexpr std::string_view kMesh = "torch.distributed.DeviceMesh";

// The same value, with `site` as the last step of its history.
ValueRef seen_at(Interpreter& ev, ValueRef value, Site site) {
  Values& values = ev.values();
  return values.edit(value, [&](Value& option) { option.origin = values.origin(site, nullptr, option.origin); });
}

DeviceKind device_of_payload(const Value& payload) {
  return payload.is(Kind::Str)      ? device_kind(payload.text)
         : payload.is(Kind::Tensor) ? payload.facts.device
                                    : DeviceKind::Unknown;
}

// Emits an event for each backend and payload that the code itself puts together.
void meet(Interpreter& ev, Site site, std::string_view name, ValueRef backend, ValueRef payload, const Event* call) {
  ev.machine().exposed = true;
  if (payload == nullptr) return;
  backend = backend != nullptr ? ev.store().possible(backend) : ev.values().unknown();
  payload = ev.store().possible(payload);
  // What separate guards keep apart here may still come together on one machine.
  if (name == "ddp" || !backend->is(Kind::Unknown)) ev.machine().meetings = true;
  const DeviceKind first = device_of_payload(*payload->options()[0]);
  const bool fixed = payload->all([&](const Value& option) { return device_of_payload(option) == first; });
  for (size_t i = 0; i < backend->options().size(); ++i) {
    for (size_t j = 0; j < payload->options().size(); ++j) {
      const Guard chosen = backend->guard(i);
      const Guard placed = fixed ? Guard() : payload->guard(j);
      // A device that depends on a flag is the user's choice, unless the backend follows that flag or the program
      // itself offers the device.
      const auto offered = [&](Literal literal) { return ev.values().used(std::abs(literal), Use::Offered); };
      const bool together =
          chosen.implies(placed) || (chosen.literals().empty() && std::ranges::all_of(placed.literals(), offered));
      if (chosen.dropped() || placed.dropped() || !together) continue;
      Event& event = ev.make_event(EventKind::Collective, site);
      event.name = name;
      event.receiver = {backend->options()[i]};
      event.operands = prepend(ev, {payload->options()[j]}, {});
      event.consumer = call;
      ev.emit(event);
      if (fixed) break;
    }
  }
}

void meet_all(Interpreter& ev, const Call& call, std::string_view name, ValueRef backend, ValueRef given,
              int depth = 0) {
  if (given == nullptr) return;
  if (!one_of(given->kind, {Kind::List, Kind::Tuple})) return meet(ev, call.site(), name, backend, given, &call.event);
  if (depth < 2) meet_all(ev, call, name, backend, ev.element(given), depth + 1);
}

ValueRef backend_of(Interpreter& ev, ValueRef group) {
  return ev.each(group != nullptr ? group : ev.values().none(), [&](ValueRef option) {
    const bool world = option->is(Kind::None) || (option->is(Kind::External) && option->text.ends_with(".WORLD"));
    ValueRef backend = world                        ? ev.default_backend()
                       : option->is(Kind::Instance) ? ev.store().read(option->id, kDefaultBackend)
                                                    : nullptr;
    return backend != nullptr
               ? backend
               : ev.derived(world ? 0 : option->id, kDefaultBackend, 0, [&] { return ev.values().unknown(); });
  });
}

ValueRef holder_of(Interpreter& ev, std::string_view type, ValueRef backend) {
  ValueRef holder = ev.values().make({.kind = Kind::Instance, .known = true, .text = type});
  ev.store().field(holder->id, kDefaultBackend, backend);
  return holder;
}

// The backend that a call names, or null. Without a GPU, nccl ends the run.
ValueRef named_backend(Interpreter& ev, const Call& call, size_t position, std::string_view keyword) {
  ValueRef named = call.arguments.value(position, keyword);
  if (named == nullptr || named->is(Kind::None)) return call.arguments.spread() ? ev.values().unknown() : nullptr;
  named = ev.store().possible(named);
  if (named->all([](const Value& option) { return option.is(Kind::Str) && backend_needs_cuda(option.text); }))
    ev.need_cuda();
  return ev.values().edit(seen_at(ev, named, call.site()), [&](Value& option) {
    if (!option.is(Kind::Str) || (ev.machine().gpus == 0 && backend_needs_cuda(option.text))) option = {};
  });
}

void set_default_backend(Interpreter& ev, ValueRef backend) {
  Store& store = ev.store();
  const Cell cell = store.field(ev.process(), kDefaultBackend);
  // Where a branch starts no group, the backend is not known.
  if (store.raw(cell) == nullptr && !store.path().empty()) store.initialise(cell, ev.values().unknown());
  store.write(cell, backend != nullptr ? backend : ev.values().unknown());
}

void meet_device_type(Interpreter& ev, ValueRef backend, ValueRef type) {
  ValueRef cuda = type == nullptr ? nullptr : type->find([](const Value& option) {
    return option.is(Kind::Str) && option.origin != nullptr && device_kind(option.text) == DeviceKind::Cuda;
  });
  if (cuda != nullptr && backend != nullptr) meet(ev, cuda->origin->site, "device_type", backend, type, nullptr);
}

ValueRef start_group(Interpreter& ev, const Call& call, std::string_view keyword) {
  ValueRef backend = named_backend(ev, call, 0, keyword);
  set_default_backend(ev, backend);
  ValueRef type = ev.store().read(ev.process(), kDeviceType);
  meet_device_type(ev, backend, type != nullptr ? type : ev.own_setting("device_type"));
  return ev.values().none();
}

ValueRef make_mesh(Interpreter& ev, const Call& call) {
  const bool overridden = call.arguments.named("backend_override") != nullptr ||
                          call.arguments.named("_init_backend") != nullptr || call.arguments.spread();
  // From 2.5, and no longer in 2.13, a mesh of one dimension gets nccl beside a default of gloo.
  const VersionRange& torch = ev.world().settings.versions.torch;
  ValueRef shape = call.arguments.value(1, "mesh_shape");
  const bool may_be_flat = shape == nullptr || !shape->is_constant(Kind::Tuple) || shape->items.size() == 1;
  const bool upgraded = may_be_flat && torch.all_before({2, 13}) && !torch.all_before({2, 5});
  ValueRef backend = overridden || upgraded ? ev.values().unknown() : backend_of(ev, nullptr);
  meet(ev, call.site(), "mesh", backend, call.arguments.value(0, "device_type"), &call.event);
  return holder_of(ev, kMesh, backend);
}

void run_collective(Interpreter& ev, const Call& call, const Collective& collective) {
  const std::vector<std::string_view> parameters = words(collective.parameters);
  ValueRef group = call.arguments.value(parameters.size() - 1, "group");
  if (group == nullptr && call.arguments.spread()) return;
  // Code that chooses between the world and a group of its own does so by their backends.
  if (group != nullptr && group->find(Kind::External) != nullptr && group->find(Kind::Instance) != nullptr) return;
  ValueRef backend = backend_of(ev, group);
  for (size_t position = 0; position < parameters.size(); ++position) {
    if (parameters[position].starts_with('*'))
      meet_all(ev, call, collective.name, backend, call.arguments.value(position, parameters[position].substr(1)));
  }
}

}  // namespace

ValueRef call_distributed(Interpreter& ev, const Call& call, std::string_view path) {
  const Arguments& arguments = call.arguments;
  if (path == "deepspeed.init_distributed") return start_group(ev, call, "dist_backend");
  if (one_of(last_component(path), {"DeviceMesh", "init_device_mesh"})) return make_mesh(ev, call);
  const std::string_view name = path.substr(std::string_view("torch.distributed.").size());
  if (name == "init_process_group") return start_group(ev, call, "backend");
  if (name == "Backend") return arguments.value(0);
  if (name == "_get_default_group") return holder_of(ev, kGroup, backend_of(ev, nullptr));
  if (name == "get_backend") {
    return ev.values().edit(backend_of(ev, arguments.value(0, "group")), [&](Value& option) {
      if (option.is(Kind::Str)) option.text = ev.values().arena().keep(lowercase(option.text));
    });
  }
  if (name == "new_group") {
    ValueRef own = named_backend(ev, call, 2, "backend");
    return holder_of(ev, kGroup, own != nullptr ? own : backend_of(ev, nullptr));
  }
  if (name == "destroy_process_group" && arguments.empty()) set_default_backend(ev, nullptr);
  if (const Collective* collective = find_collective(name)) run_collective(ev, call, *collective);
  return nullptr;
}

ValueRef group_method(Interpreter& ev, ValueRef owner, std::string_view name) {
  return owner->text == kMesh && name == "get_group" ? holder_of(ev, kGroup, backend_of(ev, owner)) : nullptr;
}

void choose_device_type(Interpreter& ev, ValueRef type, Site target) {
  // A helper that asks for the sake of autocast chooses nothing for the program.
  if (target.node->is(NodeKind::Name) && target.unit()->kind == UnitKind::Function &&
      target.unit()->mentions.has("autocast") && !target.unit()->mentions.has("init_process_group"))
    return;
  type = seen_at(ev, type, target);
  Store& store = ev.store();
  const Cell cell = store.field(ev.process(), kDeviceType);
  if (store.raw(cell) == nullptr && !store.path().empty()) store.initialise(cell, ev.values().unknown());
  store.write(cell, type);
  meet_device_type(ev, store.read(ev.process(), kDefaultBackend), type);
}

void wrap_for_ddp(Interpreter& ev, const Call& call, ValueRef module) {
  if (!is_module(*module) || call.arguments.spread()) return;
  // One parameter on the CPU is enough to be refused; failing that, any on a GPU shows where the model is.
  ValueRef telling = nullptr;
  visit_weights(ev, module, [&](ValueRef weight) {
    const auto on = [&](DeviceKind device) {
      return weight->all(
          [=](const Value& option) { return option.facts.device == device && option.facts.role == Role::Parameter; });
    };
    if (on(DeviceKind::Cpu) || (telling == nullptr && on(DeviceKind::Cuda))) telling = weight;
  });
  meet(ev, call.site(), "ddp", backend_of(ev, call.arguments.value("process_group")), telling, &call.event);
}

}  // namespace castlint::models

// What changes when code runs on one particular machine: which guards decide, and where the machine drops out.
#include "analyzer/evaluator/evaluator.h"
#include "analyzer/models/models.h"
#include "analyzer/torch/backends.h"
#include "base/text.h"

namespace castlint {

using K = NodeKind;

namespace {

bool is_of_gpu(ValueRef value) {
  return value != nullptr && value->find([](const Value& option) {
    return option.facts.device == DeviceKind::Cuda ||
           (option.is(Kind::Str) && (option.text.starts_with("cuda") || option.text == "nccl"));
  }) != nullptr;
}

bool names_gpu(const Event& event) {
  return is_of_gpu(event.result) ||
         (event.kind == EventKind::Call &&
          (event.name == "cuda" || std::ranges::any_of(event.arguments, is_of_gpu, &Argument::value)));
}

bool mixes_unknown(const Event& op) {
  const auto is_on_cpu = [](const Value& one) { return one.is(Kind::Tensor) && one.facts.device == DeviceKind::Cpu; };
  if (op.kind == EventKind::Collective) return is_on_cpu(*op.operands[0].value);
  if (op.kind == EventKind::Return) return op.stack == nullptr && op.result->find(is_on_cpu) != nullptr;
  if (op.kind == EventKind::Call) {
    return op.stack == nullptr && op.callee->is(Kind::Unknown) &&
           std::ranges::any_of(op.arguments, [&](const Argument& given) {
             return given.value->is(Kind::Union) && given.value->find(is_on_cpu) != nullptr;
           });
  }
  if (op.kind != EventKind::Op) return false;
  const auto on_cpu = [](const Argument& given) {
    return given.value->find([](const Value& one) {
      return one.facts.device == DeviceKind::Cpu && !one.facts.rank.scalar();
    }) != nullptr;
  };
  const auto anywhere = [](const Argument& given) {
    return given.value->find([](const Value& one) {
      return one_of(one.kind, {Kind::Unknown, Kind::Tensor}) && one.facts.device == DeviceKind::Unknown;
    }) != nullptr;
  };
  return (std::ranges::any_of(op.operands, on_cpu) || std::ranges::any_of(op.arguments, on_cpu)) &&
         (std::ranges::any_of(op.operands, anywhere) || std::ranges::any_of(op.arguments, anywhere));
}

bool is_count(const Value& value) { return (value.hardware & kGpuCount) != 0; }

// It is not known on any machine either.
bool stays_open(ValueRef operand) {
  return operand->all([](const Value& option) {
    return option.opaque() || (option.is_number() && !option.known && option.hardware == 0);
  });
}

bool is_uncalled_question(ValueRef value) { return value->is(Kind::External) && value->text.ends_with("is_available"); }

}  // namespace

void Evaluator::note_risks(const Event& event) {
  const bool call = event.kind == EventKind::Call;
  if (event.refusal == Refusal::Devices && event.partner.value->facts.device == DeviceKind::Cuda)
    machine_.meetings = true;
  if (!machine_.mixes_unknown) machine_.mixes_unknown = mixes_unknown(event);
  if (event.ambient.autocast.device == DeviceKind::Cuda) machine_.names_gpu = true;
  const bool query = call && event.callee->is(Kind::External) && is_cuda_query(event.callee->text);
  const bool uncalled = call ? std::ranges::any_of(event.arguments, is_uncalled_question, &Argument::value)
                             : event.kind == EventKind::Test && is_uncalled_question(event.result);
  if (uncalled || (query && flow_.side != GpuSide::WithGpu) ||
      (flow_.side == GpuSide::MaybeWithout && names_gpu(event)))
    machine_.exposed = true;
  if (!machine_.names_gpu) machine_.names_gpu = query || uncalled || names_gpu(event);
}

void Evaluator::note_choice(ValueRef chosen) {
  if (flow_.side == GpuSide::MaybeWithout && is_of_gpu(chosen)) machine_.exposed = true;
}

void Evaluator::need_cuda() {
  if (!flow_.reachable) return;
  machine_.needs_cuda = true;
}

ValueRef Evaluator::with_hardware(ValueRef value, uint8_t hardware) {
  return hardware == 0 ? value : values_.edit(value, [=](Value& option) { option.hardware |= hardware; });
}

ValueRef Evaluator::computed_from(ValueRef result, std::initializer_list<ValueRef> operands) {
  const auto counts = [](ValueRef operand) { return operand->find(is_count) != nullptr; };
  if (machine_.concrete() || std::ranges::none_of(operands, counts) || std::ranges::any_of(operands, stays_open))
    return result;
  return with_hardware(result, kGpuCount | kComputed);
}

uint8_t Evaluator::compared_hardware(Op op, ValueRef left, ValueRef right) {
  const bool count_first = left->hardware != 0;
  ValueRef count = count_first ? left : right;
  ValueRef bound = count_first ? right : left;
  uint8_t hardware = count->hardware;
  if (count->is(Kind::Int) && hardware != 0 && bound->is_constant(Kind::Int)) {
    if (bound->integer > 2 && bound->integer <= 64) machine_.compared |= uint64_t{1} << (bound->integer - 1);
    const bool at_least =
        count_first ? one_of(op, {Op::Less, Op::GreaterEqual}) : one_of(op, {Op::Greater, Op::LessEqual});
    hardware = bound->integer == (at_least ? 1 : 0) && (hardware & kComputed) == 0 ? kAvailability : kGpuCount;
  }
  if ((hardware & kGpuCount) != 0 && !machine_.concrete() && !stays_open(bound)) machine_.consulted |= kGpuCount;
  return hardware & ~kComputed;
}

void Evaluator::note_guard(const Condition& condition) {
  const Node* test = condition.node;
  if (test == nullptr || !flow_.reachable) return;
  HardwareGuard guard{here(*test), condition.hardware, nullptr, nullptr,
                      values_.arena().map(store_.path(), std::identity())};
  const Node& parent = *test->parent();
  if (parent.is(K::If) || parent.is(K::Conditional)) {
    guard.taken = parent.is(K::If) ? test + 1 : &parent[0];
    guard.other = parent.is(K::If) ? test + 2 : &parent[2];
    if (!*condition.truth) std::swap(guard.taken, guard.other);
    // What an `elif` goes on to choose is that test's affair.
    if (parent.is(K::If) && !guard.taken->is(K::Block)) guard.taken = nullptr;
    if (guard.other->is(K::Absent)) guard.other = nullptr;
  }
  machine_.guards.push_back(values_.arena().make(guard));
}

bool Evaluator::skips(const Node& decorator, ValueRef value) {
  if (!machine_.concrete()) return false;
  if (const std::optional<bool> known = models::mark_skips(*this, *value)) return *known;
  // A decorator that cannot be decided is taken at its word.
  const std::string text = lowercase(here(decorator).text());
  if (!contains(text, "skip") && !contains(text, "require") && !contains(text, "only") && !contains(text, "need"))
    return false;
  return contains(text, "cpu") || !machine_.largest;
}

bool Evaluator::ends_the_run(const Event& call) const {
  const Node& callee = call.node()[0];
  if (callee.is(K::Name) && one_of(callee.text(), {"exit", "quit"})) return true;
  if (call.name == "skipTest" || (call.name == "error" && callee[0].text().ends_with("parser"))) return true;
  return call.callee->is(Kind::External) &&
         one_of(call.callee->text, {"sys.exit", "os._exit", "pytest.skip", "pytest.xfail", "pytest.fail"});
}

ValueRef Evaluator::default_backend() {
  if (ValueRef started = store_.read(process_, models::kDefaultBackend)) return started;
  if (root_receiver_ == nullptr || root_receiver_->known || detours_ > 0 || scenario_.summary) return nullptr;
  const Class& cls = *root_receiver_->cls;
  const auto starts_one = [](const Class* base) { return base->site.module->mentions("init_process_group"); };
  return derived(cls.value->id, models::kDefaultBackend, 0, [&]() -> ValueRef {
    if (std::none_of(cls.order.begin(), cls.order.end(), starts_one)) return nullptr;
    return detour([&] {
      const Cell cell = store_.field(process_, models::kDefaultBackend);
      ValueRef instance = construct_blindly(cls);
      for (const std::string_view name : {"setUp", "setup_method"}) {
        if (ValueRef prepare = method(instance, name))
          invoke(*prepare->closure, unknown_parameters(*prepare->closure, instance), false);
      }
      return store_.read(cell);
    });
  });
}

ValueRef Evaluator::own_setting(std::string_view name) {
  ValueRef self = frame_->receiver;
  if (self == nullptr || !self->is(Kind::Instance) || self->cls == nullptr) return nullptr;
  return class_member(*self->cls, name) != nullptr ? attribute(self, name, self->cls->site) : nullptr;
}

}  // namespace castlint

#pragma once

#include <optional>
#include <vector>

#include "analyzer/infer/analysis.h"
#include "analyzer/infer/frame.h"
#include "base/function_ref.h"

namespace castlint {

// A call of one callee, with known tuples and dicts spread out into its arguments.
struct Call {
  Event& event;
  ValueRef callee;
  Arguments arguments;

  Site site() const { return event.site; }
};

// All that the models of libraries see of the evaluator: the state of the run, and what Python does with values.
// Syntax, frames, branches and limits stay behind it.
class Interpreter {
 public:
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;

  Values& values() { return values_; }
  Store& store() { return store_; }
  const World& world() const { return world_; }
  Ambient& ambient() { return ambient_; }
  Machine& machine() { return machine_; }
  // The object whose fields are the state of the process, such as its default dtype.
  uint32_t process() const { return process_; }
  const Scenario& scenario() const { return scenario_; }
  bool assumes_half() const { return scenario_.half != Dtype::Unknown; }

  virtual Event& make_event(EventKind kind, Site site) = 0;
  virtual void emit(Event& event) = 0;
  // Adds a step of training, under the conditions of the present path.
  virtual void record(Step step) = 0;
  // Runs `action` for each option of `value` as a branch of its own, and joins what it returns; null rules one out.
  template <typename Each>
  ValueRef each(ValueRef value, const Each& action) {
    return value->is(Kind::Union) ? each_option(value, action) : or_unknown(action(value));
  }
  ValueRef or_unknown(ValueRef value) { return value != nullptr ? value : values_.unknown(); }
  // The one value that stands for a pure function of `subject`, so that asking twice gives the same answer.
  virtual ValueRef derived(uint32_t subject, std::string_view question, uint64_t detail,
                           FunctionRef<ValueRef()> make) = 0;
  ValueRef flag(uint32_t subject, std::string_view question, uint64_t detail = 0) {
    return derived(subject, question, detail, [this] { return values_.make(Kind::Bool); });
  }

  // A value that the user of a program may set, and that is `usual` otherwise. All such defaults hold together.
  ValueRef setting(ValueRef usual, std::span<const ValueRef> choices = {});

  virtual void need_cuda() = 0;
  // Counts a model's own work towards the limits.
  virtual void spend(int64_t steps) = 0;
  // `result`, which remembers it if an operand is the number of GPUs.
  virtual ValueRef computed_from(ValueRef result, std::initializer_list<ValueRef> operands) = 0;
  // The backend of the default process group, which a constructor or `setUp` may have started.
  virtual ValueRef default_backend() = 0;
  // What `self.name` holds in the running method, if its class defines it; else null.
  virtual ValueRef own_setting(std::string_view name) = 0;
  // The tensors that the running code can name, with the names as keywords.
  virtual Arguments tensors_in_scope() = 0;
  // For `exec`, which may bind any name of the running module.
  virtual void override_globals() = 0;

  virtual ValueRef call(Event& event, ValueRef callee, Arguments arguments) = 0;
  ValueRef call(Event& event, ValueRef callee, const std::vector<ValueRef>& positional) {
    return call(event, callee, Arguments(values_.arena().map(positional, [](ValueRef one) { return Argument{one}; })));
  }
  // A call that a library or a decorator makes, reported at `site`.
  virtual ValueRef call_indirectly(Site site, ValueRef callee, const std::vector<ValueRef>& positional) = 0;

  virtual ValueRef attribute(ValueRef owner, std::string_view name, Site site) = 0;
  virtual void set_attribute(ValueRef owner, std::string_view name, ValueRef value) = 0;
  virtual ValueRef external(std::string_view path, Site site) = 0;
  // A method that the project defines for an instance, bound to it; else null.
  virtual ValueRef method(ValueRef instance, std::string_view name) = 0;
  virtual ValueRef super_object(Arguments arguments) = 0;
  // An instance built from arguments that are not known.
  virtual ValueRef construct_blindly(const Class& cls) = 0;
  // Gives an instance of unknown history every attribute that its constructor sets.
  virtual void settle(ValueRef instance, Site site) = 0;

  virtual ValueRef container(Kind kind, ValueRef content, const Origin* origin = nullptr) = 0;
  // What a list, set, dict or module container holds; anything else stands for itself.
  virtual ValueRef content(ValueRef value) = 0;
  virtual void set_content(ValueRef value, ValueRef content) = 0;
  // Any element that iteration gives; null when there is none.
  virtual ValueRef element(ValueRef iterable) = 0;
  // Its items, when their number is known.
  virtual std::optional<std::span<const ValueRef>> items(ValueRef value) = 0;
  virtual ValueRef subscript(ValueRef owner, ValueRef index, Site site) = 0;
  virtual void set_item(ValueRef owner, const Argument& index, const Argument& value, Site site) = 0;
  virtual void append(ValueRef list, ValueRef item) = 0;
  // Adds any number of items like this one, or none for null.
  virtual void add_items(ValueRef list, ValueRef item) = 0;
  // Forgets what code that is not followed could change.
  virtual void escape(ValueRef value, int depth = 0) = 0;

  virtual ValueRef compare(Op op, const Argument& left, const Argument& right, Site site) = 0;
  virtual std::optional<bool> truth(ValueRef value) = 0;
  // True or False, or a union of the two that stays tied to every other test of `value`.
  virtual ValueRef decided(ValueRef value) = 0;
  virtual ValueRef negate(ValueRef value) = 0;
  virtual std::optional<bool> is_instance(ValueRef value, ValueRef type) = 0;

 protected:
  Interpreter(const World& world, Scenario scenario)
      : world_(world), scenario_(scenario), process_(values_.new_id()), machine_{{}, scenario.gpus, scenario.largest} {}
  ~Interpreter() = default;

  virtual ValueRef each_option(ValueRef value, FunctionRef<ValueRef(ValueRef)> action) = 0;

  const World world_;
  const Scenario scenario_;
  Values values_;
  Store store_{values_};
  uint32_t process_;
  Machine machine_;
  Ambient ambient_;
};

}  // namespace castlint

#pragma once

#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "analyzer/evaluator/memory.h"
#include "analyzer/evaluator/state.h"
#include "analyzer/evaluator/summaries.h"
#include "analyzer/infer/interpreter.h"
#include "base/flat_map.h"

namespace castlint {

// Works out what each expression is, by running code on abstract values. One evaluator serves the roots of one module
// in one scenario, on one thread. Its parts are in the files named below; what libraries do is in `analyzer/models`.
class Evaluator final : public Interpreter {
 public:
  Evaluator(const World& world, Scenario scenario, Summaries::Asker& asker, Observer& observer, CapCounts& caps);

  // Runs a root, or for null the statements of the module. Returns what that asked about the machine.
  Inquiries run(const Unit* root);
  Summary summarise(const Unit& unit);
  // Runs a function or a method on stand-ins, unless it is none that a library's users would give them.
  void run_with_stand_ins(const Unit& unit);

  Event& make_event(EventKind kind, Site site) override;
  void emit(Event& event) override;
  void record(Step step) override;
  ValueRef derived(uint32_t subject, std::string_view question, uint64_t detail, FunctionRef<ValueRef()> make) override;
  void need_cuda() override;
  void spend(int64_t steps) override { calls_.steps += steps; }
  ValueRef computed_from(ValueRef result, std::initializer_list<ValueRef> operands) override;
  ValueRef default_backend() override;
  ValueRef own_setting(std::string_view name) override;
  Arguments tensors_in_scope() override;
  void override_globals() override;
  using Interpreter::call;
  ValueRef call(Event& event, ValueRef callee, Arguments arguments) override;
  ValueRef call_indirectly(Site site, ValueRef callee, const std::vector<ValueRef>& positional) override;
  ValueRef attribute(ValueRef owner, std::string_view name, Site site) override;
  void set_attribute(ValueRef owner, std::string_view name, ValueRef value) override;
  ValueRef external(std::string_view path, Site site) override;
  ValueRef method(ValueRef instance, std::string_view name) override;
  ValueRef super_object(Arguments arguments) override;
  ValueRef construct_blindly(const Class& cls) override;
  void settle(ValueRef instance, Site site) override;
  ValueRef container(Kind kind, ValueRef content, const Origin* origin = nullptr) override;
  ValueRef content(ValueRef value) override;
  void set_content(ValueRef value, ValueRef content) override;
  ValueRef element(ValueRef iterable) override;
  std::optional<std::span<const ValueRef>> items(ValueRef value) override;
  ValueRef subscript(ValueRef owner, ValueRef index, Site site) override;
  void set_item(ValueRef owner, const Argument& index, const Argument& given, Site site) override;
  void append(ValueRef list, ValueRef item) override;
  void add_items(ValueRef list, ValueRef item) override;
  void escape(ValueRef value, int depth = 0) override;
  ValueRef compare(Op op, const Argument& left, const Argument& right, Site site) override;
  std::optional<bool> truth(ValueRef value) override;
  ValueRef decided(ValueRef value) override;
  ValueRef negate(ValueRef value) override;
  std::optional<bool> is_instance(ValueRef value, ValueRef type) override;

 private:
  // What is learnt by taking one side of a test.
  struct Lesson {
    std::vector<Literal> literals;
    std::vector<Write> narrowed;
    bool has_gpu = false;
  };
  struct Condition {
    ValueRef value = nullptr;
    std::optional<bool> truth{};
    bool unproved = false;
    Lesson yes{};
    Lesson no{};
    uint8_t hardware = 0;
    const Node* node = nullptr;
  };
  using Action = FunctionRef<ValueRef()>;

  // While it lives, code is run on a part of what it may meet, so its events do not speak for every caller.
  class Sample {
   public:
    explicit Sample(Evaluator& evaluator) : slot_(evaluator.flow_.sampled), outer_(std::exchange(slot_, true)) {}
    Sample(const Sample&) = delete;
    Sample& operator=(const Sample&) = delete;
    ~Sample() { slot_ = outer_; }

   private:
    bool& slot_;
    bool outer_;
  };

  // Makes a frame the running one while it lives.
  class Entered {
   public:
    Entered(Evaluator& evaluator, Frame& frame) : slot_(evaluator.frame_), outer_(std::exchange(slot_, &frame)) {}
    Entered(const Entered&) = delete;
    Entered& operator=(const Entered&) = delete;
    ~Entered() { slot_ = outer_; }

   private:
    Frame*& slot_;
    Frame* outer_;
  };

  Site here(const Node& node) const { return {frame_->module, &node}; }
  bool in_loop() const { return flow_.loop_depth > 0; }
  bool is_hurried() const;

  // A constructor runs for its own sake, with arguments that are not known.
  bool is_blind() const { return calls_.blind; }
  Frame& new_frame(const Module& module, const Tree& tree, int32_t scope, Frame* parent);

  // evaluator.cpp
  ValueRef each_option(ValueRef value, FunctionRef<ValueRef(ValueRef)> action) override;
  // Runs `action` silently and apart from the current path; null past the cap on nesting.
  ValueRef detour(FunctionRef<ValueRef()> action);
  void leave_by(Exits& exits, ValueRef value = nullptr);
  ValueRef merge(std::vector<Outcome>& outcomes);

  // machines.cpp
  // Both note what makes a run on particular machines worth its time.
  void note_risks(const Event& event);
  void note_choice(ValueRef chosen);
  void note_guard(const Condition& condition);
  ValueRef with_hardware(ValueRef value, uint8_t hardware);
  uint8_t compared_hardware(Op op, ValueRef left, ValueRef right);
  bool skips(const Node& decorator, ValueRef value);
  bool ends_the_run(const Event& call) const;

  // roots.cpp
  void run_module(const Module& module);
  void run_definition(const Module& module, const Unit& root);
  void run_root(FunctionRef<void()> body);
  void run_function(const Closure& function, ValueRef receiver, bool general);
  ValueRef receiver_for(const Closure& function);
  void run_nested_definitions(size_t first);

  void run_member(const Class& cls, size_t index);
  void run_inherited(const Class& cls);
  std::vector<ValueRef> unknown_parameters(const Closure& function, ValueRef receiver);

  // statements.cpp
  void block(const Node& node);
  void statement(const Node& node);
  void assign(const Node& target, const Argument& value);
  void unpack(const Node& target, ValueRef value);
  void augment(const Node& node);
  void if_statement(const Node& node, size_t clause);
  void try_statement(const Node& node);
  void match_statement(const Node& node);

  // contexts.cpp
  void with_statement(const Node& node, size_t item);
  void try_each_context(const Node& node, size_t item, const Argument& context);
  // Runs `action`, and takes back all that it did.
  void for_events_only(FunctionRef<void()> action);
  ValueRef yield(const Node& node);

  // stand_ins.cpp
  bool is_given_half(const Unit& unit, ValueRef receiver);

  // steps.cpp
  // Makes the steps from `first` on the body of `scope`, where that tells anything.
  void enclose(size_t first, Step scope);
  void in_block(Site site, ValueRef context, FunctionRef<void()> body);
  // `first` is the number of steps before the call.
  void record_call(const Event& call, size_t first);
  // Whether a call must be followed for its steps, even past the limit.
  bool trains(const Closure& function);

  // loops.cpp
  void loop_statement(const Node& node);
  void repeat(const Node& node, ValueRef iterable);
  // The items of an iterable that is short and sure enough for each to be taken in turn.
  std::optional<std::span<const ValueRef>> unrollable(ValueRef iterable);
  void unroll(const Node& node, std::span<const ValueRef> each_item);
  // Runs `pass` until the state at its start no longer grows. Returns the outcomes that `break` left.
  std::vector<Outcome> iterate(const Node& code, bool runs_once, FunctionRef<void()> pass);
  ValueRef comprehension(const Node& node);
  void comprehension_clause(const Node& node, size_t clause, ValueRef result, ValueRef iterable = nullptr);

  // containers.cpp
  // `content`, for code that only adds to it.
  ValueRef held_by(ValueRef value);
  // An element of something unknown. Those of a batch or a checkpoint lie where it does.
  ValueRef part_of(ValueRef whole, ValueRef index);
  // With what its lists and dicts now hold written into it, as rules see it.
  ValueRef snapshot(ValueRef value, int depth = 0);

  // conditions.cpp
  Condition test(const Node& node);
  Condition test_logical(const Node& node);
  Condition test_value(ValueRef value);
  std::optional<bool> option_truth(ValueRef value, size_t option);
  // Runs both sides of a test and joins them. `code` holds them, and says which names they may bind.
  ValueRef branch(const Condition& condition, const Node& code, Action yes, Action no);
  void take_side(const Lesson& lesson, Action side, std::vector<Outcome>& outcomes);

  // narrowing.cpp
  void narrow(const Node& node, Condition& condition);
  void narrow_cell(Cell cell, Condition& condition, FunctionRef<ValueRef(ValueRef, bool)> refine);
  Cell place(const Node& node);

  // expressions.cpp
  ValueRef evaluate(const Node& node);
  Argument argument(const Node& node);
  std::span<const Node> sample(const Node& table) const;
  ValueRef display(const Node& node);
  ValueRef dictionary(const Node& node);
  ValueRef format_string(const Node& node);
  ValueRef comparison(const Node& node);
  const Event& report_comparison(Op op, const Argument& left, const Argument& right, const Node& node);

  // operators.cpp
  ValueRef binary(Op op, const Argument& left, const Argument& right, Site site, bool in_place = false);
  ValueRef combine(Op op, const Argument& left, const Argument& right, Site site, bool in_place);
  ValueRef unary(Op op, const Argument& operand, Site site);
  ValueRef binary_option(Op op, ValueRef left, ValueRef right);
  ValueRef compare_options(Op op, ValueRef left, ValueRef right);
  bool is_entangled(const Guard& guard);
  ValueRef membership(ValueRef item, ValueRef collection);

  // names.cpp
  Cell variable(const Node& name);
  ValueRef read_name(const Node& name);
  ValueRef outside_project(const Node& name);
  void bind(const Node& name, ValueRef value);
  void doubt_bindings(const Node& code);
  uint32_t module_names(const Module& module);
  ValueRef global(const Module& module, std::string_view name, const Unit* before = nullptr);
  ValueRef bound_by(const Module& module, const Unit& unit, std::string_view name);
  // What a name that `binder` binds holds once later star imports and calls of `exec` have had their say.
  ValueRef rebound_later(const Module& module, std::string_view name, ValueRef value, const Unit& binder,
                         const Unit* before);
  ValueRef overridden_by_star(const Module& module, std::string_view name, ValueRef value);
  ValueRef star_imported(const Module& module, std::string_view name);
  void run_unit(const Module& module, const Unit& unit, uint32_t names, bool general);
  void share(ValueRef value, int depth = 0);
  ValueRef imported(const Module& module, const Node& alias);
  void import_statement(const Node& node);
  ValueRef import(const Module& from, std::string_view dotted, Site site);

  // calls.cpp
  ValueRef call_expression(const Node& node);
  Arguments spread(Arguments written);
  // The result of a call that is not followed, which may do anything to its arguments.
  ValueRef give_up(const Call& call);
  ValueRef call_option(const Call& call);
  void enter_autograd_function(const Call& call);
  bool follows(const Call& call);
  ValueRef call_function(const Call& call);
  std::vector<ValueRef> bind_arguments(const Call& call);
  ValueRef invoke(const Closure& function, const std::vector<ValueRef>& parameters, bool general);
  Closure* closure_of(const Node& node, Closure decorated);
  ValueRef define_function(const Node& node);
  ValueRef decorate(const Node& definition, const std::vector<ValueRef>& decorators, ValueRef value);

  // summarised_calls.cpp
  bool holds_facts(ValueRef value, int depth = 0);
  // Likewise for what a function leaves its caller, where a module counts too.
  bool is_given(ValueRef value);
  // Whether this root has put a fact into one of these attributes, or for null into any.
  bool was_given_facts(ValueRef instance, const std::vector<uint32_t>* members, int depth);
  bool is_built_with_facts(const Class& cls, const Summary& summary);
  // Whether the receiver's class replaces a method that the summary relies on.
  bool is_overridden(const Call& call, const Summary& summary);
  // False for a function that sees more than its arguments.
  ValueRef lazy_global(const Closure& function);
  bool may_spare(const Closure& function);
  const Summary& summary_of(const Closure& function);
  // Whether the callee and the function whose summary is being made call each other.
  bool leads_back(const Call& call);
  bool has_changed_process() const;
  bool is_given_no_fact(Arguments arguments);
  // Whether the arguments also hold no constant or function that the summary heeds.
  bool is_told_nothing(const Call& call, const Summary& summary);
  bool suffices(const Summary& summary, const Call& call);
  ValueRef apply_summary(const Call& call, const Summary& summary);
  // `result`, with the same truth whenever the call is repeated.
  ValueRef as_answer(const Call& call, ValueRef result);
  ValueRef from_sketch(const Sketch& sketch, const Call& call);

  // remembered_calls.cpp
  // 0 for a call that is not worth remembering.
  uint64_t signature_of(const Call& call);
  ValueRef call_and_remember(const Call& call, uint64_t signature, FunctionRef<ValueRef()> follow);
  bool is_new(ValueRef value, uint32_t first_id, int depth = 0);
  // Null on a path that the entry does not hold for.
  ValueRef repeat_call(const Call& call, const RememberedCall& entry);

  // attributes.cpp
  ValueRef traced(ValueRef external, Site site);
  ValueRef external_at(std::string_view path);
  ValueRef attribute_of(ValueRef owner, std::string_view name, Site site);
  ValueRef symbolic_attribute(ValueRef owner, std::string_view name);
  ValueRef instance_attribute(ValueRef instance, std::string_view name, Site site);
  ValueRef bind_member(ValueRef member, ValueRef receiver, const Class& cls, Site site);

  // classes.cpp
  ValueRef define_class(const Node& node);
  Frame& member_frame(const Class& cls, size_t index);
  const Node& member_code(const Class& cls, size_t index);
  ValueRef member_value(const Class& cls, size_t index, std::string_view name);
  ValueRef own_member(const Class& cls, std::string_view name, size_t before);
  ValueRef class_member(const Class& cls, std::string_view name, const Class* after = nullptr);
  ValueRef instantiate(const Call& call);
  void fill_dataclass(const Call& call, ValueRef instance);
  ValueRef unknown_instance(const Class& cls);
  ValueRef constructed(const Class& cls);
  ValueRef initial_attribute(ValueRef instance, std::string_view name);

  // annotations.cpp
  ValueRef annotated(const Node& annotation, int depth = 0);
  ValueRef annotated_parameter(const Node& parameter);
  // Something unknown, as its annotation has it. What is known of its device stays.
  ValueRef stated_as(ValueRef unknown, ValueRef stated);
  ValueRef example_of(ValueRef type, uint32_t id = 0);

  const Project& project_;
  Observer& observer_;
  CapCounts& caps_;

  Summaries::Asker& asker_;
  FlatMap<uint32_t, uint64_t> subjects_;  // what each flag compares with a number
  FlatMap<const Unit*, const Summary*> summaries_;
  FlatMap<const Closure*, int64_t> costs_;  // the steps that each last took
  std::unordered_map<uint64_t, RememberedCall> remembered_;
  Memory memory_{machine_};
  std::deque<Class> classes_;

  Frame* frame_ = nullptr;
  Flow flow_;
  CallState calls_;
  Names names_;
  Journal journal_;
  ContainerUse containers_;
  int detours_ = 0;
  bool in_module_body_ = false;
  ValueRef root_receiver_ = nullptr;
  std::vector<ValueRef> nested_;  // functions and classes defined by the root, to be run as roots in turn
};

}  // namespace castlint

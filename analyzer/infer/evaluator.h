#pragma once

#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "analyzer/infer/analysis.h"
#include "analyzer/infer/frame.h"
#include "base/flat_map.h"
#include "base/function_ref.h"

namespace castlint {

// A call of one callee, with known tuples and dicts spread out into its arguments.
struct Call {
  Event& event;
  ValueRef callee;
  Arguments arguments;

  Site site() const { return event.site; }
};

// Works out what each expression is, by running code on abstract values. One evaluator serves one root,
// on one thread. Its parts are in the files named below; what libraries do is in `models/`.
class Evaluator {
 public:
  Evaluator(const World& world, Scenario scenario, Observer& observer, CapCounts& caps);
  // Starts from what `earlier` has prepared. That must outlive it, and is only read, so threads may share it.
  Evaluator(const Evaluator& earlier, Observer& observer, CapCounts& caps);

  Values& values() { return values_; }
  Store& store() { return store_; }
  const World& world() const { return world_; }
  Ambient& ambient() { return ambient_; }
  // The object whose fields are the state of the process, such as its default dtype.
  uint32_t process() const { return process_; }
  bool assumes_half() const { return scenario_.half != Dtype::Unknown; }
  bool in_loop() const { return loop_depth_ > 0; }
  Machine& machine() { return machine_; }

  // machines.cpp
  void need_cuda();
  // `result`, which remembers it if an operand is the number of GPUs.
  ValueRef computed_from(ValueRef result, std::initializer_list<ValueRef> operands);
  // The backend of the default process group, which a constructor or `setUp` may have started.
  ValueRef default_backend();
  // What `self.name` holds in the running method, if its class defines it; else null.
  ValueRef own_setting(std::string_view name);

  // roots.cpp
  // Defines a class and runs its constructor, for the roots of its methods to start from.
  void prepare_class(const Module& module, const Unit& unit);
  void run_module(const Module& module);
  void run_definition(const Module& module, const Unit& root);
  // Runs the entry points of a class on activations of the scenario's dtype.
  void run_in_half(const Module& module, const Unit& unit);

  // evaluator.cpp
  Event& make_event(EventKind kind, Site site);
  void emit(Event& event);
  // Runs `action` for each option of `value` as a branch of its own, and joins what it returns; null rules one out.
  template <typename Each>
  ValueRef each(ValueRef value, const Each& action) {
    return value->is(Kind::Union) ? each_option(value, action) : or_unknown(action(value));
  }
  // The one value that stands for a pure function of `subject`, so that asking twice gives the same answer.
  ValueRef derived(uint32_t subject, std::string_view question, uint64_t detail, FunctionRef<ValueRef()> make);
  ValueRef flag(uint32_t subject, std::string_view question, uint64_t detail = 0);
  // Runs `action` silently, apart from the current path and with a budget of its own; null past the cap on nesting.
  ValueRef aside(FunctionRef<ValueRef()> action);

  // calls.cpp
  ValueRef call(Event& event, ValueRef callee, Arguments arguments);
  ValueRef call(Event& event, ValueRef callee, const std::vector<ValueRef>& positional);
  // A call that a library or a decorator makes, reported at `site`.
  ValueRef call_indirectly(Site site, ValueRef callee, const std::vector<ValueRef>& positional);
  // The result of a call that is not followed, which may do anything to its arguments.
  ValueRef give_up(const Call& call);

  // names.cpp
  // The tensors that the running code can name, with the names as keywords.
  Arguments tensors_in_scope();

  // attributes.cpp
  ValueRef attribute(ValueRef owner, std::string_view name, Site site);
  void set_attribute(ValueRef owner, std::string_view name, ValueRef value);
  ValueRef external(std::string_view path, Site site);

  // classes.cpp
  // A method that the project defines for an instance, bound to it; else null.
  ValueRef method(ValueRef instance, std::string_view name);
  ValueRef super_object(Arguments arguments);
  // An instance built from arguments that are not known.
  ValueRef construct_blindly(const Class& cls);
  // Gives an instance of unknown history every attribute that its constructor sets.
  void settle(ValueRef instance, Site site);

  // containers.cpp
  ValueRef container(Kind kind, ValueRef content, const Origin* origin = nullptr);
  // What a list, set, dict or module container holds; anything else stands for itself.
  ValueRef content(ValueRef value);
  void set_content(ValueRef value, ValueRef content);
  // Any element that iteration gives; null when there is none.
  ValueRef element(ValueRef iterable);
  // Its items, when their number is known.
  std::optional<std::span<const ValueRef>> items(ValueRef value);
  ValueRef subscript(ValueRef owner, ValueRef index, Site site);
  void set_item(ValueRef owner, const Argument& index, const Argument& value, Site site);
  void append(ValueRef list, ValueRef item);
  // Adds any number of items like this one, or none for null.
  void add_items(ValueRef list, ValueRef item);
  // With what its lists and dicts now hold written into it, as rules see it.
  ValueRef snapshot(ValueRef value, int depth = 0);
  // Forgets what code that is not followed could change.
  void escape(ValueRef value, int depth = 0);

  // operators.cpp
  ValueRef binary(Op op, const Argument& left, const Argument& right, Site site, bool in_place = false);
  ValueRef compare(Op op, const Argument& left, const Argument& right, Site site);

  // conditions.cpp
  std::optional<bool> truth(ValueRef value);
  ValueRef negate(ValueRef value);

  // annotations.cpp
  std::optional<bool> is_instance(ValueRef value, ValueRef type);

 private:
  enum class Purpose : uint8_t {
    Run,
    Build,  // to learn what an instance holds
    Skim,   // likewise, for an attribute that the constructor itself sets
  };
  // What is learnt by taking one side of a test.
  struct Lesson {
    std::vector<Literal> literals;
    std::vector<Write> narrowed;
    bool has_gpu = false;
  };
  // Where the running code stands among tests of the hardware.
  enum class Side : uint8_t { Outside, WithGpu, MaybeWithout };
  struct Condition {
    ValueRef value = nullptr;
    std::optional<bool> truth{};
    bool assumed = false;
    Lesson yes{};
    Lesson no{};
    uint8_t hardware = 0;
    const Node* node = nullptr;
  };
  using Action = FunctionRef<ValueRef()>;

  struct Question {
    uint32_t subject;
    uint64_t detail;
    std::string_view text;
    bool operator==(const Question&) const = default;
    struct Hash {
      size_t operator()(const Question& key) const noexcept {
        return (key.detail * 31 + key.subject) * 1000003 + NameSet::hash(key.text);
      }
    };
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
  ValueRef or_unknown(ValueRef value) { return value != nullptr ? value : values_.unknown(); }
  Frame& new_frame(const Module& module, const Tree& tree, int32_t scope, Frame* parent);

  // evaluator.cpp
  ValueRef each_option(ValueRef value, FunctionRef<ValueRef(ValueRef)> action);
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
  void run_root(FunctionRef<void()> body);
  void run_function(const Closure& function, ValueRef receiver, bool general);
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
  void with_statement(const Node& node, size_t item);
  void try_with_autocast_on(const Node& node, size_t item, const Argument& context);
  void try_statement(const Node& node);
  void match_statement(const Node& node);

  // loops.cpp
  void loop_statement(const Node& node);
  // Runs `pass` until the state at its start no longer grows. Returns the outcomes that `break` left.
  std::vector<Outcome> iterate(const Node& code, bool runs_once, FunctionRef<void()> pass);
  ValueRef comprehension(const Node& node);
  void comprehension_clause(const Node& node, size_t clause, ValueRef result);

  // containers.cpp
  // `content`, for code that only adds to it.
  ValueRef held_by(ValueRef value);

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
  ValueRef unary(Op op, const Argument& operand, Site site);
  ValueRef binary_option(Op op, ValueRef left, ValueRef right);
  ValueRef compare_options(Op op, ValueRef left, ValueRef right);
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
  ValueRef star_imported(const Module& module, std::string_view name);
  void run_unit(const Module& module, const Unit& unit, uint32_t names, bool general);
  void share(ValueRef value, int depth = 0);
  ValueRef imported(const Module& module, const Node& alias);
  void import_statement(const Node& node);
  ValueRef import(const Module& from, std::string_view dotted, Site site);

  // calls.cpp
  ValueRef call_expression(const Node& node);
  Arguments spread(Arguments written);
  ValueRef call_option(const Call& call);
  ValueRef ask(const Call& call);
  bool is_given_special(const Call& call);
  // How many steps a call may take; fewer than its callee has, and it is not followed.
  int64_t allowance_for(const Call& call);
  ValueRef call_function(const Call& call);
  std::vector<ValueRef> bind_arguments(const Call& call);
  ValueRef invoke(const Closure& function, const std::vector<ValueRef>& parameters, bool general);
  ValueRef define_function(const Node& node);
  ValueRef decorate(const Node& definition, const std::vector<ValueRef>& decorators, ValueRef value);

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
  ValueRef constructed(const Class& cls, bool skimmed = false);
  ValueRef initial_attribute(ValueRef instance, std::string_view name);

  // annotations.cpp
  ValueRef annotated(const Node& annotation, int depth = 0);
  ValueRef example_of(ValueRef type, uint32_t id = 0);

  const World world_;
  const Scenario scenario_;
  const Project& project_;
  Observer& observer_;
  CapCounts& caps_;
  Values values_;
  Store store_{values_};
  uint32_t process_;
  Machine machine_;

  bool has_run_ = false;  // a root
  ValueRef root_receiver_ = nullptr;

  Frame* frame_ = nullptr;
  const CallStack* stack_ = nullptr;
  Ambient ambient_;
  bool live_ = true;       // the current statement can complete
  bool reachable_ = true;  // false in a branch that is run only to report what is written there
  bool doubtful_ = false;  // the current path rests on an option whose guard was dropped
  Side side_ = Side::Outside;
  int asides_ = 0;
  int loop_depth_ = 0;
  size_t branch_depth_ = 0;
  int64_t steps_ = 0;
  int64_t step_limit_ = 0;  // of the running call

  int64_t followed_ = 0;  // steps that went into calls
  int64_t call_start_ = 0;
  int64_t followed_aside_ = 0;
  Purpose purpose_ = Purpose::Run;
  bool precise_ = false;  // the code that started this evaluation speaks of precision
  std::vector<const Node*> running_;
  // The cells of the containers that loops have changed, and of those that they have looked into.
  std::vector<Cell> filled_;
  std::vector<Cell> inspected_;

  std::vector<Event*> events_;
  std::vector<Event*> general_visits_;  // of those, the calls and comparisons in the root itself
  Event* last_event_ = nullptr;
  std::vector<ValueRef> nested_;  // functions and classes defined by the root, to be run as roots in turn
  std::vector<bool> unproved_;    // by cell: variables bound under a test that was decided by an assumption

  std::deque<Class> classes_;
  FlatMap<Question, ValueRef, Question::Hash> derived_{256};
  FlatMap<const Module*, uint32_t> module_names_;
  std::pair<const Module*, uint32_t> last_module_;  // the entry that was last asked for
  FlatMap<const Unit*, uint32_t> unit_names_;
  std::vector<uint32_t> member_names_;  // for each member of a class that has been run: the object that holds its names
};

}  // namespace castlint

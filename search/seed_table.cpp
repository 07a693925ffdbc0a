#include "search/seed_table.h"

#include "analyzer/torch/factories.h"

namespace castlint {
namespace {

using K = NodeKind;

bool is_torch_constant(const Node& node) { return node.is(K::Attribute) && node[0].text() == "torch"; }

bool is_named(const SeedWord& word) { return word.is(kAnyWay & ~kAnnotation); }
bool is_called(const SeedWord& word) { return word.is(kCalled); }
bool is_method_call(const SeedWord& word) { return word.is_method_call(); }
bool is_keyword(const SeedWord& word) { return word.node.is(K::Keyword); }
bool is_string(const SeedWord& word) { return word.node.is(K::String); }

bool is_legacy_class(const SeedWord& word) {
  return is_named(word) ||
         (is_string(word) && word.node.text().starts_with("torch.") && way_of(word.node) != kAnnotation);
}

bool is_base_class(const SeedWord& word) {
  const Node& holder = word.parent();
  const bool applied = holder.is(K::Call) && one_of(holder[0].text(), {"map", "partial", "to"});
  const bool kept = applied || one_of(holder.kind, {K::Assign, K::Conditional, K::Return, K::Parameter, K::Keyword,
                                                    K::Pair, K::Logical});
  return word.is(kCalled) ||
         (kept && (word.is(kPassed) || (word.node.text() == "torch.Tensor" && way_of(word.node) == kPassed)));
}

// A dtype that is only compared with gives nothing that dtype.
bool is_special_dtype(const SeedWord& word) {
  if (is_string(word))
    return word.parent().is(K::Keyword) || word.parent().is(K::Call) || word.parent().is(K::Assign) ||
           word.parent().is(K::Pair);
  return is_named(word) && word.comparison() == nullptr && !(word.node.is(K::Name) && word.node.text() == "half");
}

bool is_device_test(const SeedWord& word) {
  return is_string(word) &&
         word.is_compared_with([](const Node& other) { return other.text() != "type" && !other.is(K::String); });
}

bool names_device(const SeedWord& word) {
  const bool kept =
      word.parent().is(K::Assign) || word.unit.kind == UnitKind::Statement || contains(word.node.text(), ":");
  return is_device_test(word) || (is_string(word) && word.comparison() == nullptr && kept);
}

bool names_gpu(const SeedWord& word) {
  if (is_string(word)) return word.comparison() == nullptr || is_device_test(word);
  return word.node.is(K::Attribute) && is_named(word) && !word.parent().is(K::Attribute);
}

bool is_cuda_question(const SeedWord& word) { return is_named(word) && word.is_of("cuda"); }

bool is_setting(const SeedWord& word) {
  const bool assigned =
      word.parent().is(K::Assign) && &word.node != &word.parent().back() && word.node.is(K::Attribute);
  const bool key = is_string(word) && (word.parent().is(K::Pair) ||
                                       (word.parent().is(K::Subscript) && word.parent().parent()->is(K::Assign)));
  return is_keyword(word) || assigned || key;
}

bool is_odd_dtype_test(const SeedWord& word) {
  return word.node.is(K::Attribute) && word.is_compared_with([](const Node& other) {
    return !other.is(K::None) && !is_torch_constant(other) &&
           !(!other.is(K::String) && other.text().ends_with("dtype"));
  });
}

bool is_type_method(const SeedWord& word) {
  return word.is_method_call() || (word.node.is(K::Attribute) && word.is_compared_with(is_torch_constant));
}

bool is_discarded(const SeedWord& word) { return word.is_method_call() && word.parent().parent()->is(K::Expression); }

bool starts_statement(const SeedWord& word) {
  const Node* whole = &word.node;
  while (one_of(whole->parent()->kind, {K::Attribute, K::Call}) && whole == &(*whole->parent())[0])
    whole = whole->parent();
  return whole->parent()->is(K::Expression) && !is_string(word);
}

// `isinstance` against something that is not written as a class.
bool tests_odd_class(const SeedWord& word) {
  if (!word.is(kCalled) || word.parent().size != 3) return false;
  bool odd = false;
  const auto look = [&](const auto& self, const Node& node) -> void {
    if (node.is(K::Tuple) || node.is(K::Binary)) {
      for (const Node& member : node.children()) self(self, member);
      return;
    }
    const std::string_view name = node.text().substr(std::min(node.text().find_first_not_of('_'), node.text().size()));
    const bool camel =
        !name.empty() && name[0] >= 'A' && name[0] <= 'Z' && std::ranges::any_of(name, [](char c) { return c >= 'a'; });
    const bool plain =
        one_of(name, {"str",      "int",       "float",        "bool",       "list",   "tuple",   "dict",
                      "set",      "frozenset", "bytes",        "bytearray",  "type",   "slice",   "range",
                      "complex",  "property",  "ndarray",      "dtype",      "device", "partial", "integer",
                      "floating", "generic",   "staticmethod", "classmethod"});
    odd = odd || !(camel || plain || node.is(K::None) || (node.is(K::Call) && node[0].text() == "type"));
  };
  look(look, word.parent()[2]);
  return odd;
}

bool is_passed_factory(const SeedWord& word) { return word.is(kPassed | kTested) && is_torch_constant(word.node); }

bool may_be_given_sizes(const SeedWord& word) {
  if (!word.is(kCalled))
    return is_passed_factory(word) ||
           (word.is(kPassed) && word.parent().is(K::Call) && word.parent()[0].text() == "partial");
  const Node& call = word.parent();
  const auto named_size = [](const Node& given) {
    return given.is(K::Starred) || (given.is(K::Keyword) && given.text() == "size");
  };
  return (call.size > 2 && !call[2].is(K::Keyword) && !call[2].is(K::DoubleStarred)) ||
         std::ranges::any_of(call.children(), named_size) ||
         (call.parent()->is(K::Attribute) && call.parent()->text().ends_with('_'));
}

bool may_ask_for_gradients(const SeedWord& word) {
  if (is_keyword(word) ? !word.node[0].is(K::True) : !word.is(kCalled) || word.parent().back().is(K::False))
    return false;
  bool floats = false;
  bool typed = false;
  walk(word.parent(), [&](const Node& node) {
    floats = floats ||
             (one_of(node.text(), {"zeros", "ones", "empty", "rand", "randn", "linspace"}) && is_torch_constant(node));
    typed = typed || one_of(node.text(), {"dtype", "long", "int", "bool", "to"});
  });
  const auto refuses = [](const Node& given) {
    return given.is(K::Keyword) && given.text() == "requires_grad" && given[0].is(K::False);
  };
  return (!floats || typed) && std::ranges::none_of(word.parent().children(), refuses);
}

bool is_torch_load(const SeedWord& word) { return is_named(word) && word.is_of_torch(); }

// A NumPy call that can give float64 where nobody asked for it.
bool makes_array(const SeedWord& word) {
  const Node* callee = &word.node;
  std::string name;
  for (; callee->parent()->is(K::Attribute); callee = callee->parent())
    name.append(name.empty() ? "" : ".").append(callee->parent()->text());
  const Factory* factory = word.node.is(K::Name) ? numpy_function(name) : nullptr;
  if (factory == nullptr || !callee->parent()->is(K::Call)) return false;
  const Node& call = *callee->parent();
  bool fraction = false;
  for (const Node& given : call.children()) {
    if (given.is(K::Keyword) && given.text() == "dtype") return given[0].text() == "float";
    walk(given, [&](const Node& node) { fraction = fraction || node.is(K::Float) || node.op == Op::Divide; });
  }
  return factory->dtype == DtypeFrom::Default || fraction ||
         (factory->dtype == DtypeFrom::Data && name.ends_with("array")) ||
         one_of(factory->dtype, {DtypeFrom::Arguments, DtypeFrom::Int64, DtypeFrom::Fill});
}

bool is_member(char before, char /*after*/) { return before == '.'; }
bool is_called_member(char before, char after) { return before == '.' && (after == '(' || after == ')'); }
bool is_uncalled_member(char before, char after) { return before == '.' && after != '('; }
bool is_given(char /*before*/, char after) { return after == '='; }
bool ends_device_string(char /*before*/, char after) { return contains("\"':{", {&after, 1}); }
bool is_member_or_called(char before, char after) { return before == '.' || after == '('; }

constexpr SeedRow kRows[] = {
    {"FloatTensor DoubleTensor HalfTensor BFloat16Tensor ByteTensor CharTensor ShortTensor IntTensor LongTensor "
     "BoolTensor",
     is_legacy_class, true},
    {"Tensor", is_base_class, true},
    {"Variable set_default_tensor_type set_default_dtype GradScaler autocast custom_fwd custom_bwd from_numpy "
     "view_as_complex polar fft complex64 complex128 cfloat cdouble init_process_group init_distributed new_group "
     "init_device_mesh DistributedDataParallel DeepSpeedPlugin load_file safe_open load_state_dict_from_url NCCL GLOO",
     is_named, true},
    {"half float16 bfloat16 double float64", is_special_dtype, true},
    {"DeviceMesh complex", is_called, true},
    {"cpu mps xpu meta", names_device, false, ends_device_string},
    {"cuda nccl gloo", names_gpu},
    {"is_available device_count current_device", is_cuda_question, true},
    {"fp16 bf16 fp16_full_eval mixed_precision communication_data_type auto_cast distributed_type", is_setting},
    {"deepspeed", is_keyword, false, is_given},
    {"new", is_method_call, false, is_called_member},
    {"type", is_type_method, false, is_member},
    {"dtype", is_odd_dtype_test, false, is_member},
    {"to float long int type_as", is_discarded, false, is_called_member},
    {"mark skip skipIf skipUnless", starts_statement},
    {"isinstance issubclass", tests_odd_class},
    {"zeros ones empty full rand randn as_tensor arange", is_passed_factory, false, is_uncalled_member},
    {"tensor", may_be_given_sizes, true, is_member_or_called},
    {"requires_grad requires_grad_ Parameter", may_ask_for_gradients},
    {"load", is_torch_load},
    {"np numpy", makes_array},
};

}  // namespace

std::span<const SeedRow> seed_table() { return kRows; }

}  // namespace castlint

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/infer/legacy_arguments.h"
#include "rules/templates.h"

namespace castlint {

// Whether a legacy call's arguments are sizes or data, and how that is known.
struct Reading {
  Form form = Form::Unknown;
  bool proved = false;
  bool contradictory = false;  // it is one thing on some paths and another on others
  const Origin* origin = nullptr;
};

Reading read_arguments(const Event& call, const Context& context);

// "a size", "data" and so on, for messages.
std::string_view form_description(Form form);

// The size or data arguments of a call as templates, before and after.
struct ArgumentTemplates {
  std::vector<std::string> before;
  std::vector<std::string> after;
  std::string as_tuple;  // the sizes as one argument; empty when they cannot be written so
};
ArgumentTemplates argument_templates(const Event& call, Form form, Rewrite& rewrite);

// A fill that is chained to a size constructor, and that a factory does by itself.
struct Fold {
  std::string_view factory;  // zeros, ones, full, rand or randn
  std::string before;        // the chained call
  std::string value;         // for `full`
  const Event* call;
};
std::optional<Fold> fold_fill(const Event& call, const ArgumentTemplates& sizes, bool may_draw, Rewrite& rewrite);

// Whether the call is `x.new(...)` on what may be a tensor.
bool is_legacy_new(const Event& call, const Context& context);

}  // namespace castlint

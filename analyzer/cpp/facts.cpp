#include "analyzer/cpp/facts.h"

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace castlint {
namespace {

using nlohmann::json;

// Lists the fields once, for both directions.
template <typename Fact, typename Visit>
void for_each_field(Fact& fact, const Visit& visit) {
  auto& tensor = fact.tensor;
  const auto each = [&](auto&... fields) { (visit(fields), ...); };
  each(fact.kind, fact.place, fact.use, fact.name, fact.whole, fact.first, fact.second, fact.proved, fact.element,
       fact.as_dispatched, fact.tested, fact.other, tensor.dtype, tensor.by_default, tensor.dispatched, tensor.device,
       tensor.made, tensor.typed);
}

// Paths and text need not be UTF-8, so each byte travels as one character.
std::string widened(std::string_view bytes) { return decode(std::string(bytes), {"latin1"}); }
std::string narrowed(const json& text) { return encode(text.get<std::string>(), {"latin1"}); }

template <typename Read>
auto reading(std::string_view line, const Read& read) {
  try {
    return read(json::parse(line));
  } catch (const json::exception&) {
    throw Error("its answer could not be read");
  }
}

}  // namespace

std::string serialise(const CppRequest& request) {
  json all{{"path", widened(request.path)},
           {"build", widened(request.build_folder)},
           {"files", json::array()},
           {"folders", json::array()},
           {"edited", json::array()}};
  for (const std::string& path : request.files) all["files"].push_back(widened(path));
  for (const std::string& path : request.include_folders) all["folders"].push_back(widened(path));
  for (const auto& [path, text] : request.edited) all["edited"].push_back(json::array({widened(path), text}));
  return all.dump();
}

CppRequest read_request(std::string_view line) {
  return reading(line, [](const json& all) {
    CppRequest request{.path = narrowed(all.at("path")), .build_folder = narrowed(all.at("build"))};
    for (const json& path : all.at("files")) request.files.push_back(narrowed(path));
    for (const json& path : all.at("folders")) request.include_folders.push_back(narrowed(path));
    for (const json& pair : all.at("edited")) request.edited[narrowed(pair.at(0))] = pair.at(1);
    return request;
  });
}

std::string serialise(const std::vector<CppFact>& facts, const std::string& error) {
  json all{{"error", error}, {"facts", json::array()}};
  for (const CppFact& fact : facts) {
    json& row = all["facts"].emplace_back(json::array());
    for_each_field(fact, [&]<typename T>(const T& field) {
      if constexpr (std::is_same_v<T, Location>) {
        row.push_back({field.file != nullptr ? widened(field.file->path()) : "", field.span.begin, field.span.end});
      } else if constexpr (std::is_same_v<T, Span>) {
        row.push_back({field.begin, field.end});
      } else {
        row.push_back(field);
      }
    });
  }
  return all.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::vector<CppFact> read_facts(std::string_view line,
                                const std::function<const SourceFile*(const std::string&)>& find) {
  return reading(line, [&](const json& all) {
    if (const std::string error = all.at("error"); !error.empty()) throw Error(error);
    std::vector<CppFact> facts;
    for (const json& row : all.at("facts")) {
      CppFact fact;
      size_t next = 0;
      for_each_field(fact, [&]<typename T>(T& field) {
        const json& given = row.at(next++);
        if constexpr (std::is_same_v<T, Location>) {
          field = {find(narrowed(given.at(0))), {given.at(1), given.at(2)}};
          if (field.file != nullptr && field.span.end > field.file->text().size())
            throw Error("it changed while it was being read");
        } else if constexpr (std::is_same_v<T, Span>) {
          field = {given.at(0), given.at(1)};
        } else {
          given.get_to(field);
        }
      });
      if (fact.place.file != nullptr) facts.push_back(std::move(fact));
    }
    return facts;
  });
}

}  // namespace castlint

#include "analyzer/config/pin_files.h"

#include <fmt/core.h>

#include "analyzer/config/config_parser.h"
#include "base/error.h"
#include "base/text.h"

namespace castlint {
namespace {

// The file that `-r`, `-c` or their long forms name; else nothing.
std::string_view included_file(std::string_view line) {
  for (const std::string_view option : {"--requirement", "--constraint", "-r", "-c"}) {
    if (!line.starts_with(option)) continue;
    std::string_view name = trim(line.substr(option.size()));
    if (name.starts_with('=')) name.remove_prefix(1);
    return name.starts_with('"') || name.starts_with('\'') ? name.substr(1, name.size() - 2) : name;
  }
  return {};
}

// One line of a requirements file, without its comment.
void read_pip_line(std::string_view line, const SourceFile& source, const std::string& group, PinFile& pins) {
  if (const std::string_view name = included_file(line); !name.empty()) return pins.include(source, name, group);
  for (const std::string_view editable : {"--editable=", "--editable", "-e"}) {
    if (line.starts_with(editable)) line = trim(line.substr(editable.size()));
  }
  if (line.starts_with('-')) return;
  line = line.substr(0, std::min(line.find(" --"), line.find("\t--")));
  // `conda list --export` is often saved under this name.
  const size_t sign = line.find_first_of("<>=!~@;/");
  const bool exported = sign != std::string_view::npos && line[sign] == '=' && !line.substr(sign).starts_with("==");
  pins.add(exported ? read_conda_requirement(line) : read_pip_requirement(line), group);
}

std::string_view without_comment(std::string_view line) {
  return line.starts_with('#') ? "" : trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

// The release in ` == 1.4.0` or `=1.4`. With `>=` or `1.4+`, people install the current one.
std::optional<Releases> release_after(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of(" ="), text.size());
  const size_t end = std::min(text.find_first_not_of("0123456789.", digits), text.size());
  std::string_view version = text.substr(digits, end - digits);
  if (version.ends_with('.')) version.remove_suffix(1);
  const std::string_view rest = text.substr(end);
  const bool open = (rest.starts_with('+') && !rest.starts_with("+c") && !rest.starts_with("+rocm")) ||
                    std::ranges::any_of(std::array{" or later", " or newer", " or higher", " or above", " or greater"},
                                        [&](std::string_view more) { return rest.starts_with(more); });
  const bool is_release = version.starts_with("0.4") || version.starts_with("1.") || version.starts_with("2.");
  return contains(text.substr(0, digits), "=") && is_release && !open ? Releases::of_conda("=" + std::string(version))
                                                                      : std::nullopt;
}

// Gives what `read` throws the number of its line.
template <typename Read>
void on_line(uint32_t row, const Read& read) {
  try {
    read();
  } catch (const Error& error) {
    throw Error(fmt::format("line {}: {}", row, error.what()));
  }
}

}  // namespace

void PinFile::read(const std::filesystem::path& path, Format format, const std::string& group) {
  std::error_code ignored;
  if (!seen_.emplace(std::filesystem::weakly_canonical(path, ignored), group).second) return;
  try {
    format(*SourceFile::load_data(path), group, *this);
  } catch (const Error& error) {
    problems_.emplace_back(path.lexically_normal(), error.what());
  }
}

void PinFile::include(const SourceFile& from, std::string_view name, const std::string& group) {
  if (name.starts_with("file:")) name.remove_prefix(name.starts_with("file://") ? 7 : 5);
  if (contains(name, "://")) {
    problems_.emplace_back(from.path(), "it includes a URL, which castlint does not fetch");
  } else {
    read(std::filesystem::path(from.path()).parent_path() / name, pin_formats::requirements, group);
  }
}

void PinFile::add(std::optional<Requirement> requirement, const std::string& group) {
  if (requirement) requirements_.emplace_back(std::move(*requirement)).group = group;
}

void PinFile::add_pip(const ConfigNode& list, const std::string& group) {
  for (const ConfigNode& item : list.children) add_pip(item.text, group);
}

void PinFile::add_python(std::string_view specifier) {
  if (const std::optional<Releases> releases = Releases::of_poetry(specifier); releases && !specifier.empty())
    requirements_.push_back({&Versions::python, *releases});
}

void pin_formats::requirements(const SourceFile& source, const std::string& group, PinFile& pins) {
  std::string joined;
  for (uint32_t row = 1; row <= source.row_count(); ++row) {
    const std::string_view line = trim(source.text(source.line(row)));
    const bool continued = line.ends_with('\\') && !line.starts_with('#');
    joined.append(" ").append(line.substr(0, line.size() - (continued ? 1 : 0)));
    if (continued && row < source.row_count()) continue;
    on_line(row, [&] { read_pip_line(without_comment(joined), source, group, pins); });
    joined.clear();
  }
}

void pin_formats::conda_environment(const SourceFile& source, const std::string& group, PinFile& pins) {
  const ConfigNode file = parse_config(source);
  const auto row_of = [&](const ConfigNode& node) { return source.position(node.at.span.begin).row; };
  for (const ConfigNode& item : file["dependencies"].children) {
    on_line(row_of(item), [&] { pins.add(read_conda_requirement(item.text), group); });
    for (const ConfigNode& line : item["pip"].children)
      on_line(row_of(line), [&] { read_pip_line(line.text, source, group, pins); });
  }
}

void pin_formats::conda_lock(const SourceFile& source, const std::string& /*group*/, PinFile& pins) {
  // Lock files are large and written by a program, so only the entries that matter are parsed.
  const std::string text = replace_all(source.text(), "\r\n", "\n");
  constexpr std::string_view kEntry = "- name: ";
  for (size_t at = 0; (at = text.find(kEntry, at)) != std::string::npos; at += kEntry.size()) {
    const std::string_view entry = std::string_view(text).substr(at, text.find(kEntry, at + 1) - at);
    if (package_named(trim(entry.substr(kEntry.size(), entry.find('\n') - kEntry.size()))) == nullptr) continue;
    const SourceFile piece(source.path(), std::string(at - (text.rfind('\n', at) + 1), ' ').append(entry));
    for (const ConfigNode& package : parse_config(piece).children)
      pins.add(read_conda_requirement(package["name"].text + "==" + package["version"].text), std::to_string(at));
  }
}

void pin_formats::instructions(const SourceFile& source, const std::string& /*group*/, PinFile& pins) {
  const std::string text = lowercase(source.text());
  for (const std::string_view line : lines_of(text)) {
    if (!contains(line, "torch") || (trim(line).starts_with('#') && !line.starts_with("##"))) continue;
    for (const std::string_view name : names_of(line)) {
      const size_t begin = name.data() - line.data();
      if (!one_of(name, {"torch", "pytorch"}) || line.substr(0, begin).ends_with('-')) continue;
      if (const std::optional<Releases> releases = release_after(line.substr(begin + name.size())))
        pins.add(Requirement{&Versions::torch, *releases}, std::to_string(name.data() - text.data()));
    }
  }
}

void pin_formats::pipfile_lock(const SourceFile& source, const std::string& /*group*/, PinFile& pins) {
  for (const ConfigNode& section : parse_config(source).children) {
    for (const ConfigNode& package : section.children) {
      if (package.find("version") != nullptr) pins.add_pip(package.key + package["version"].text, section.key);
    }
  }
}

void pin_formats::setup_cfg(const SourceFile& source, const std::string& /*group*/, PinFile& pins) {
  std::string_view section;
  std::string key;
  size_t key_indentation = 0;
  for (uint32_t row = 1; row <= source.row_count(); ++row) {
    std::string_view value = without_comment(trim(source.text(source.line(row))));
    if (value.empty() || value.starts_with(';')) continue;
    // As configparser has it, a line that is indented more than its key continues the value.
    const size_t indentation = source.indentation_at(source.line(row).begin).size();
    if (key.empty() || indentation <= key_indentation) {
      const size_t sign = value.starts_with('[') ? std::string_view::npos : value.find_first_of("=:");
      key = sign == std::string_view::npos ? "" : replace_all(trim(value.substr(0, sign)), "-", "_");
      key_indentation = indentation;
      if (key.empty()) section = value;
      value = trim(value.substr(sign + 1));
    }
    if (section == "[options]" && key == "python_requires") pins.add_python(value);
    const bool extra = section == "[options.extras_require]" && !key.empty();
    if (!extra && (section != "[options]" || key != "install_requires")) continue;
    const std::string group = extra ? key : "";
    if (value.starts_with("file:")) {
      for (const std::string_view name : split(value.substr(5), ',')) pins.include(source, trim(name), group);
    } else {
      on_line(row, [&] { pins.add_pip(value, group); });
    }
  }
}

}  // namespace castlint

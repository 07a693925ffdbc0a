#include "driver/console.h"

#include <fmt/core.h>

#include <filesystem>
#include <ostream>

#include "base/text.h"

namespace castlint {

Console::Console(const Streams& streams, Verbosity verbosity)
    : streams_(streams), verbosity_(verbosity), working_folder_(std::filesystem::current_path() / "") {}

void Console::print(std::string_view text) { streams_.out << text; }

const std::string& Console::read_input() { return input_.append(std::istreambuf_iterator<char>(streams_.in), {}); }

void Console::remark(std::string_view line) {
  if (!is_quiet()) streams_.err << line << '\n';
}

void Console::detail(std::string_view message) {
  if (verbosity_ == Verbosity::Verbose) remark(printable(message));
}

void Console::progress(std::string_view line) {
  if (streams_.live && !is_quiet()) streams_.err << "\r\x1b[K" << line << std::flush;
}

void Console::warn(std::string_view message) {
  remark(fmt::format("{} {}", styled(Style::Warning, "warning:"), printable(message)));
}
void Console::fail(std::string_view message) {
  failures_.emplace_back(message);
  streams_.err << fmt::format("{} {}\n", styled(Style::Error, "error:"), printable(message));
}

std::string Console::styled(Style style, std::string_view text) const {
  constexpr std::string_view kCodes[] = {"1", "1;31", "1;33", "1;34", "1;36", "1;32"};
  return streams_.colour ? fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<size_t>(style)], text)
                         : std::string(text);
}

std::string Console::shown_path(const std::string& path) const {
  return printable(path.starts_with(working_folder_) ? path.substr(working_folder_.size()) : path);
}

std::string place_text(const Location& location, const Console& console) {
  const Position at = location.file->shown_position(location.span.begin);
  return fmt::format("{}:{}{}:{}", console.shown_path(location.file->path()),
                     at.cell > 0 ? fmt::format("cell {}:", at.cell) : "", at.row, at.column);
}

std::string counted(size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

}  // namespace castlint

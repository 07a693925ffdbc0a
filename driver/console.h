#pragma once

#include <iosfwd>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/source/source_file.h"

namespace castlint {

enum class Style : uint8_t { Bold, Error, Warning, Gutter, Help, Good };

enum class Verbosity : uint8_t { Quiet, Normal, Verbose };

struct Streams {
  std::istream& in;
  std::ostream& out;
  std::ostream& err;
  bool colour = false;
  bool live = false;     // standard error is a terminal
  bool last = false;     // the process ends after this run, so its memory need not be freed
  bool watched = false;  // standard output is a terminal
};

// Where a run's text goes, and how it is dressed.
class Console {
 public:
  explicit Console(const Streams& streams, Verbosity verbosity = Verbosity::Normal);

  void print(std::string_view text);
  // All of standard input, however often it is asked for.
  const std::string& read_input();
  // The same console, with its report on standard error.
  Console aside() const {
    return Console({streams_.in, streams_.err, streams_.err, streams_.colour, streams_.live}, verbosity_);
  }
  // These go to standard error, so that they never mix with a report.
  void remark(std::string_view line);
  void warn(std::string_view message);
  void fail(std::string_view message);
  // Only with `--verbose`.
  void detail(std::string_view message);
  // Shows one line that the next replaces, on a terminal only. An empty one clears it.
  void progress(std::string_view line);

  // What `fail` was given.
  const std::vector<std::string>& failures() const { return failures_; }
  bool is_quiet() const { return verbosity_ == Verbosity::Quiet; }
  bool is_watched() const { return streams_.watched; }
  bool is_last() const { return streams_.last; }

  std::string styled(Style style, std::string_view text) const;
  // Relative to the working directory when it lies below that.
  std::string shown_path(const std::string& path) const;

 private:
  Streams streams_;
  Verbosity verbosity_;
  std::vector<std::string> failures_;
  std::string input_;
  std::string working_folder_;
};

// "path:row:column".
std::string place_text(const Location& location, const Console& console);
// "1 fix", "2 fixes".
std::string counted(size_t count, std::string_view one, std::string_view many);

}  // namespace castlint

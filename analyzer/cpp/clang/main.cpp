// castlint-clang: reads one request from standard input, parses that file, and answers with its facts.
#include <sys/resource.h>

#include <iostream>

#include "analyzer/cpp/clang/parse.h"
#include "base/parallel.h"

int main() {
  using namespace castlint;
  std::string line;
  if (!std::getline(std::cin, line)) {
    std::cerr << "castlint-clang is started by `castlint check`\n";
    return 2;
  }
  try {
    const CppRequest request = read_request(line);
    const rlim_t bytes = rlim_t{request.build_folder.empty() ? 2U : 6U} << 30;
    const rlimit memory{bytes, bytes};
    const rlimit nothing{0, 0};
    setrlimit(RLIMIT_DATA, &memory);
    setrlimit(RLIMIT_CORE, &nothing);
    parallel_for(1, 1, [&](size_t) { parse_file(request, std::cout); });  // for its large stack
  } catch (const std::exception& error) {
    std::cout << serialise({}, error.what()) << '\n';
  }
  return 0;
}

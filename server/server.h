#pragma once

#include <iosfwd>

namespace castlint::lsp {

// Speaks the Language Server Protocol until the client ends it, and returns the exit status.
int serve(std::istream& in, std::ostream& out);

}  // namespace castlint::lsp

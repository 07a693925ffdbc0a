#pragma once

#include "report/interchange.h"
#include "server/channel.h"
#include "server/documents.h"

// The answers of the language server, in the protocol's shapes.
namespace castlint::lsp {

// An open document, and how the client counts its columns.
struct Subject {
  Documents& documents;
  std::string uri;
  std::string path;
  ColumnUnit unit;
};

Json diagnostics(const Subject& subject);
Json code_actions(const Subject& subject, const Json& parameters);
Json hover(const Subject& subject, const Json& parameters);
Json inlay_hints(const Subject& subject, const Json& parameters);

}  // namespace castlint::lsp

# castlint_embed(TARGET SYMBOL FILE...) compiles text into TARGET as `const std::string_view castlint::SYMBOL`.
# With several files, each follows a form feed, its name and a line break.
function(castlint_embed target symbol)
  set(generated "${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.cpp")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  string(ASCII 12 form_feed)
  set(content "")
  foreach(file IN LISTS ARGN)
    if(ARGC GREATER 3)
      get_filename_component(name "${file}" NAME)
      string(APPEND content "${form_feed}${name}\n")
    endif()
    file(READ "${file}" text)
    string(APPEND content "${text}")
  endforeach()
  file(CONFIGURE OUTPUT "${generated}" @ONLY CONTENT [=[
#include <string_view>
namespace castlint {
using namespace std::string_view_literals;
extern const std::string_view @symbol@;
const std::string_view @symbol@ = R"embedded(@content@)embedded"sv;
}
]=])
  target_sources(${target} PRIVATE "${generated}")
endfunction()

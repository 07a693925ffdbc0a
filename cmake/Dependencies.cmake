# Finds the libraries that castlint is built with.
find_package(Threads REQUIRED)
find_package(fmt QUIET)
find_package(nlohmann_json QUIET)
find_package(CLI11 QUIET)
find_package(tsl-robin-map QUIET)
find_path(ASIO_HEADERS asio/thread_pool.hpp)
find_path(MIMALLOC_HEADERS mimalloc-new-delete.h)
find_library(MIMALLOC_LIBRARY mimalloc)
find_path(RAPIDJSON_HEADERS rapidjson/reader.h)
find_path(TOML_HEADERS toml++/toml.h)
find_path(XXHASH_HEADERS xxhash.h)
find_path(YAML_HEADERS yaml.h)
find_library(YAML_LIBRARY NAMES libyaml.a yaml)
foreach(found fmt_FOUND nlohmann_json_FOUND CLI11_FOUND tsl-robin-map_FOUND ASIO_HEADERS MIMALLOC_HEADERS
              MIMALLOC_LIBRARY RAPIDJSON_HEADERS TOML_HEADERS XXHASH_HEADERS YAML_HEADERS YAML_LIBRARY)
  if(NOT ${found})
    message(FATAL_ERROR "A library is missing (${found}). On Debian and Ubuntu, all of them come with\n"
      "  apt-get install libfmt-dev nlohmann-json3-dev libtomlplusplus-dev libcli11-dev libyaml-dev libxxhash-dev"
      " robin-map-dev libasio-dev libmimalloc-dev rapidjson-dev")
  endif()
endforeach()

add_library(header_libraries INTERFACE)
target_include_directories(header_libraries SYSTEM INTERFACE
                           "${ASIO_HEADERS}" "${RAPIDJSON_HEADERS}" "${TOML_HEADERS}" "${XXHASH_HEADERS}" "${YAML_HEADERS}")

add_library(mimalloc_library INTERFACE)
target_include_directories(mimalloc_library SYSTEM INTERFACE "${MIMALLOC_HEADERS}")
target_link_libraries(mimalloc_library INTERFACE "${MIMALLOC_LIBRARY}")

# Distributions ship fmt as a shared library. Doing without it takes longer to compile.
add_library(fmt_library INTERFACE)
target_link_libraries(fmt_library INTERFACE $<IF:$<BOOL:${CASTLINT_STANDALONE}>,fmt::fmt-header-only,fmt::fmt>)
if(CASTLINT_STANDALONE)
  target_link_options(fmt_library INTERFACE -static-libstdc++ -static-libgcc)
endif()

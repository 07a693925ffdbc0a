# castlint_layer(NAME FOLDER [RECURSE] [USES target...] [PRIVATE library...]) makes a library of one folder.
#
# Headers are included by their path from the top of the tree, but a layer sees only its own folder and those of the
# layers that it uses. So a dependency in the wrong direction does not compile.
function(castlint_layer name folder)
  cmake_parse_arguments(PARSE_ARGV 2 layer "RECURSE" "" "USES;PRIVATE")
  if(layer_RECURSE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  else()
    file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  endif()
  list(FILTER sources EXCLUDE REGEX "/(main|allocation)\\.cpp$")
  add_library(${name} STATIC ${sources})

  set(view "${PROJECT_BINARY_DIR}/include/${name}")
  get_filename_component(parent "${view}/${folder}" DIRECTORY)
  file(MAKE_DIRECTORY "${parent}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${view}/${folder}" SYMBOLIC)
  target_include_directories(${name} PUBLIC "${view}")
  target_link_libraries(${name} PUBLIC castlint_options ${layer_USES} PRIVATE ${layer_PRIVATE})
endfunction()

# castlint_unite(TARGET FILE...) has the files of each folder compiled together. So no two files of a folder may give
# the same name to private things.
function(castlint_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(file IN LISTS ARGN)
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties("${file}" PROPERTIES UNITY_GROUP "${group}")
  endforeach()
endfunction()

# castlint_layer(NAME FOLDER [RECURSE] [COLD] [USES target...] [PRIVATE library...]) makes a library of one folder.
# A run spends little time in a COLD layer, which is therefore optimised less.
#
# Headers are included by their path from the top of the tree, but a layer sees only its own folder and those of the
# layers that it uses. So a dependency in the wrong direction does not compile.
function(castlint_layer name folder)
  cmake_parse_arguments(PARSE_ARGV 2 layer "RECURSE;COLD" "" "USES;PRIVATE")
  if(layer_RECURSE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  else()
    file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  endif()
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  castlint_unite(${name} ${sources})
  if(layer_COLD)
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-Og>)
  endif()

  set(view "${PROJECT_BINARY_DIR}/include/${name}")
  get_filename_component(parent "${view}/${folder}" DIRECTORY)
  file(MAKE_DIRECTORY "${parent}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${view}/${folder}" SYMBOLIC)
  target_include_directories(${name} PUBLIC "${view}")
  target_link_libraries(${name} PUBLIC castlint_options ${layer_USES} PRIVATE ${layer_PRIVATE})
endfunction()

set(CASTLINT_PYTHON "python3" CACHE STRING "A Python with PyTorch and NumPy")
set(CASTLINT_LOADERS "" CACHE PATH "A folder with DeepSpeed and Accelerate for that Python")
set(CASTLINT_OLD_PYTHON "" CACHE STRING "A Python with a PyTorch from before 2.1")
set(CASTLINT_PRE_COMMIT "pre-commit" CACHE STRING "The pre-commit that runs the hooks")
find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp unit/*.cpp)
add_executable(castlint_tests ${sources})
castlint_unite(castlint_tests ${sources})
add_dependencies(castlint_tests castlint)
target_include_directories(castlint_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(castlint_tests PRIVATE castlint_cli nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
target_compile_options(castlint_tests PRIVATE -O0)  # they compile far faster, and run little code of their own
target_compile_definitions(castlint_tests PRIVATE
  CASTLINT_SOURCE="${PROJECT_SOURCE_DIR}" CASTLINT_PYTHON="${CASTLINT_PYTHON}")
set(cache "CASTLINT_CACHE_DIR=${PROJECT_BINARY_DIR}/cache")
gtest_discover_tests(castlint_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES ENVIRONMENT "${cache}")

set(environment "${cache}" "CASTLINT=$<TARGET_FILE:castlint>" "CASTLINT_LOADERS=${CASTLINT_LOADERS}"
    "CASTLINT_OLD_PYTHON=${CASTLINT_OLD_PYTHON}" "CASTLINT_PRE_COMMIT=${CASTLINT_PRE_COMMIT}"
    "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/python:${PROJECT_SOURCE_DIR}/gpu_validate:${PROJECT_SOURCE_DIR}/scripts")
file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
foreach(test IN LISTS python_tests)
  get_filename_component(name "${test}" NAME_WE)
  add_test(NAME python.${name} COMMAND "${CASTLINT_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/python/run.py" ${name})
  set_tests_properties(python.${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77)
endforeach()

if(CASTLINT_PRE_COMMIT)
  cmake_path(REPLACE_FILENAME CASTLINT_PRE_COMMIT pytest OUTPUT_VARIABLE pytest)
  add_test(NAME server COMMAND "${pytest}" -q -p no:cacheprovider -o asyncio_mode=auto "${CMAKE_CURRENT_SOURCE_DIR}/server")
  set_tests_properties(server PROPERTIES ENVIRONMENT "${environment};PYTHONDONTWRITEBYTECODE=1" TIMEOUT 120)
endif()

if(TARGET castlint-clang)
  add_test(NAME installed COMMAND sh -ec [[rm -rf "$2"; "$0" --install "$1" --prefix "$2"; "$3" "$2/bin/castlint" "$4"]]
           "${CMAKE_COMMAND}" "${PROJECT_BINARY_DIR}" "${PROJECT_BINARY_DIR}/installed"
           "${CMAKE_CURRENT_SOURCE_DIR}/try_installed.sh" "${CASTLINT_PYTHON}")
endif()

add_executable(print_trees tools/print_trees.cpp support/tree_text.cpp)
target_include_directories(print_trees PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(print_trees PRIVATE castlint_python)

add_subdirectory(fuzz)

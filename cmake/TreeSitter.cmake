# Defines the target `tree_sitter`: the runtime and the Python grammar, built from pinned source distributions on PyPI.
#
# The 0.25.0 archive of the grammar leaves out its scanner.c, so that one file comes from 0.23.6. It differs only in
# lacking t-strings and indentation past 255 columns, and the front end hands it neither.
#
# To build without a network, put the three archives in CASTLINT_DOWNLOADS.
set(CASTLINT_DOWNLOADS "${CMAKE_BINARY_DIR}/downloads" CACHE PATH "Where source archives are kept")

function(castlint_source_archive name address sha256 folder_variable)
  set(archive "${CASTLINT_DOWNLOADS}/${name}.tar.gz")
  set(folder "${CMAKE_BINARY_DIR}/sources/${name}")
  if(NOT EXISTS "${folder}")
    if(NOT EXISTS "${archive}")
      file(DOWNLOAD "https://files.pythonhosted.org/packages/${address}/${name}.tar.gz" "${archive}"
           STATUS status TLS_VERIFY ON)
      if(NOT status MATCHES "^0;")
        file(REMOVE "${archive}")
        message(FATAL_ERROR "Could not download ${name}.tar.gz from PyPI into ${CASTLINT_DOWNLOADS}: ${status}")
      endif()
    endif()
    file(SHA256 "${archive}" found)
    if(NOT found STREQUAL sha256)
      message(FATAL_ERROR "${archive} does not have the expected hash; delete it and configure again")
    endif()
    file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${CMAKE_BINARY_DIR}/sources")
  endif()
  set(${folder_variable} "${folder}" PARENT_SCOPE)
endfunction()

castlint_source_archive(tree-sitter-0.25.2 66/7c/0350cfc47faadc0d3cf7d8237a4e34032b3014ddf4a12ded9933e1648b55
  fe43c158555da46723b28b52e058ad444195afd1db3ca7720c59a254544e9c20 runtime)
castlint_source_archive(tree_sitter_python-0.25.0 b8/8b/c992ff0e768cb6768d5c96234579bf8842b3a633db641455d86dd30d5dac
  b13e090f725f5b9c86aa455a268553c65cadf325471ad5b65cd29cac8a1a68ac grammar)
castlint_source_archive(tree_sitter_python-0.23.6 1c/30/6766433b31be476fda6569a3a374c2220e45ffee0bff75460038a57bf23b
  354bfa0a2f9217431764a631516f85173e9711af2c13dbd796a8815acfe505d9 scanner)

file(GLOB_RECURSE tree_sitter_licences "${runtime}/LICENSE")
set(runtime "${runtime}/tree_sitter/core/lib")
add_library(tree_sitter STATIC "${runtime}/src/lib.c" "${grammar}/src/parser.c" "${scanner}/src/scanner.c")
target_include_directories(tree_sitter SYSTEM PUBLIC "${runtime}/include" PRIVATE "${runtime}/src" "${grammar}/src")
target_compile_options(tree_sitter PRIVATE -w $<$<CONFIG:Release>:-O1>)
set_target_properties(tree_sitter PROPERTIES UNITY_BUILD OFF)
if(CASTLINT_SANITIZE MATCHES undefined)
  # The grammar declares its scanner's constructor without a prototype.
  target_compile_options(tree_sitter PRIVATE -fno-sanitize=function)
endif()

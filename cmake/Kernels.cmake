# Defines `castlint_kernels`, the library that the validator's worker loads. With nvcc it holds the CUDA kernels too.
# The CUDA runtime is linked statically and hidden, so it loads without a driver and beside PyTorch's own runtime.
add_library(castlint_kernels MODULE gpu_validate/kernels/host.cpp)
set_target_properties(castlint_kernels PROPERTIES CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/castlint")
target_link_options(castlint_kernels PRIVATE -Wl,--exclude-libs,ALL -Wl,--as-needed)

if(CASTLINT_WITH_CUDA AND NOT CMAKE_CUDA_COMPILER)
  # An nvcc may refuse the host's compiler, so it counts only once it has compiled something.
  find_program(nvcc_found nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin NO_CACHE)
  if(nvcc_found AND NOT DEFINED ENV{CUDACXX})
    set(ENV{CUDACXX} "${nvcc_found}")
  endif()
  unset(CMAKE_CUDA_COMPILER CACHE)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(NOT CASTLINT_WITH_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "Without an nvcc that works, the validator makes and compares a GPU's tensors on the host")
  return()
endif()

# Machine code for each family that this toolkit knows, and PTX of the newest for those to come.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE known)
  foreach(family 70 75 80 90 100 120)
    if(known MATCHES "sm_${family}\n")
      list(APPEND CMAKE_CUDA_ARCHITECTURES ${family}-real)
      set(newest ${family})
    endif()
  endforeach()
  list(APPEND CMAKE_CUDA_ARCHITECTURES ${newest}-virtual)
endif()
enable_language(CUDA)
target_sources(castlint_kernels PRIVATE gpu_validate/kernels/device.cu)
set_target_properties(castlint_kernels PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CUDA_STANDARD 17
                      CUDA_VISIBILITY_PRESET hidden CUDA_RUNTIME_LIBRARY Static)

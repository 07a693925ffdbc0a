# Functions that the other scripts share. Progress goes to standard error, so that castlint's output stays clean.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
cache=${XDG_CACHE_HOME:-$HOME/.cache}/castlint
torch_version=2.13.0

# Installs those of the named Debian or Ubuntu packages that are missing.
need_packages() {
  command -v dpkg-query >/dev/null || return 0  # elsewhere, CMake says what it lacks
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

need_build_tools() {
  need_packages ca-certificates g++ cmake ninja-build libfmt-dev nlohmann-json3-dev libtomlplusplus-dev libcli11-dev \
    libyaml-dev libxxhash-dev robin-map-dev libasio-dev libmimalloc-dev rapidjson-dev
  need_packages libclang-19-dev llvm-19-dev zlib1g-dev libzstd-dev ||
    echo "Clang 19 could not be installed, so C++ and CUDA files will not be checked" >&2
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2; return 1; }
}

configure() {
  local first_time=()
  if [[ ! -f $build/build.ninja ]]; then
    first_time=(-G Ninja)
    if command -v ccache >/dev/null; then first_time+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  fi
  quietly cmake -S "$root" -B "$build" "${first_time[@]}" "$@"
}

# Makes a virtual environment that holds the given requirements.
make_environment() {
  local folder=$1
  shift
  python3 -c 'import ensurepip' 2>/dev/null || need_packages python3 python3-venv
  python3 -m venv --clear "$folder" >&2
  "$folder/bin/pip" install -q "$@" >&2
}

# The tests of castlint's tables need the release that those were measured on.
has_torch() {
  "$1" -c "import importlib.metadata as m, numpy; assert m.version('torch').split('+')[0] == '$torch_version'" 2>/dev/null
}

# Prints a Python that has PyTorch and NumPy: CASTLINT_PYTHON, whatever its release, else one with the pinned release.
torch_python() {
  local python own=$cache/torch-$torch_version
  [[ -z ${CASTLINT_PYTHON:-} ]] || { command -v "$CASTLINT_PYTHON"; return; }
  for python in "$own/bin/python" python3; do
    if has_torch "$python"; then command -v "$python"; return; fi
  done
  echo "Installing PyTorch $torch_version into $own" >&2
  rm -rf "$own"
  if command -v micromamba >/dev/null; then
    micromamba create -q -y -p "$own" -c conda-forge "pytorch-cpu=$torch_version" numpy python=3.12 >&2
  else
    make_environment "$own" "torch==$torch_version" numpy
  fi
  has_torch "$own/bin/python" && echo "$own/bin/python"
}

# Prints a folder with DeepSpeed and Accelerate for the given Python. Where they do not install, it stays empty.
config_loaders() {
  local python=$1 pinned=(accelerate==1.16.0 deepspeed==0.20.3) folder
  folder=$cache/loaders-$(cksum <<<"$python ${pinned[*]}" | cut -d' ' -f1)
  if [[ ! -d $folder ]]; then
    echo "Installing ${pinned[*]} into $folder" >&2
    # Their own lists of requirements would bring a second PyTorch.
    quietly "$python" -m pip install --target "$folder" pydantic hjson psutil pyyaml py-cpuinfo msgpack einops tqdm \
      packaging safetensors huggingface_hub ninja &&
      quietly "$python" -m pip install --target "$folder" --no-deps "${pinned[@]}" ||
      echo "They did not install, so the tests against their loaders are skipped" >&2
  fi
  echo "$folder"
}

# Prints a Python with a PyTorch from before 2.1, where the system packages one.
old_torch_python() {
  [[ $(apt-cache policy python3-torch 2>/dev/null) =~ Candidate:\ (1\.|2\.0) ]] || return 0
  need_packages python3-torch python3-numpy && echo /usr/bin/python3
}

# Prints an environment that holds the given requirements, and makes it the first time.
cached_environment() {
  local folder
  folder=$cache/tools-$(cksum <<<"$*" | cut -d' ' -f1)
  [[ -f $folder/ready ]] || { make_environment "$folder" "$@" && touch "$folder/ready"; }
  echo "$folder"
}

test_tools() { cached_environment pre-commit==4.7.0 pytest-lsp==1.0.1; }

# Prints the path of actionlint, where it is installed or conda-forge can be reached.
find_actionlint() {
  command -v actionlint && return
  command -v micromamba >/dev/null || return 0
  [[ -x $cache/actionlint/bin/actionlint ]] || micromamba create -q -y -p "$cache/actionlint" -c conda-forge actionlint=1.7 >&2
  echo "$cache/actionlint/bin/actionlint"
}

# Builds the given targets with Clang and these sanitizers, in a folder of their own, and points `build` at that.
build_sanitized() {
  local name=$1 sanitizers=$2
  shift 2
  need_build_tools
  need_packages clang-19 libclang-rt-19-dev libgtest-dev libgmock-dev
  build=$root/build-$name
  CC=clang-19 CXX=clang++-19 configure -DCASTLINT_SANITIZE="$sanitizers" -DCASTLINT_TESTS=ON -DCASTLINT_WITH_CLANG=OFF \
    -DCASTLINT_WITH_CUDA=OFF
  quietly cmake --build "$build" --target "$@"
}

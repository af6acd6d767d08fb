# shellcheck shell=bash
# Set-up and building, shared by the scripts. Everything here writes to stderr, so stdout stays the program's.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${GPU_BUILD_DIR:-$root/build}

say() { echo "libgpu: $*" >&2; }

# Each need is "Debian package:what shows that it is there", which is a command, <a header>, a shared library or
# a Python module.
build_needs=(
  g++:c++ cmake:cmake ninja-build:ninja zlib1g-dev:'<zlib.h>' libeigen3-dev:'<eigen3/Eigen/Core>'
  libfmt-dev:'<fmt/core.h>' libfast-float-dev:'<fast_float/fast_float.h>' libcli11-dev:'<CLI/CLI.hpp>'
  nlohmann-json3-dev:'<nlohmann/json.hpp>' libutf8proc-dev:'<utf8proc.h>' libopenblas0-pthread:libopenblas.so.0
  libdlpack-dev:'<dlpack/dlpack.h>' coinor-libclp1:libClp.so.1
)
test_needs=(ccache:ccache libgtest-dev:'<gtest/gtest.h>' libgmock-dev:'<gmock/gmock.h>' binutils:nm gzip:gzip)
mpi_needs=(openmpi-bin:mpirun libopenmpi-dev:mpicc)
python_needs=(python3-venv:ensurepip.py)

is_present() {
  if [[ $1 == '<'* ]]; then
    printf '#if !__has_include(%s)\n#error\n#endif\n' "$1" | "${CXX:-c++}" -E -x c++ - >/dev/null 2>&1
  elif [[ $1 == *.py ]]; then
    python3 -c "import ${1%.py}" 2>/dev/null
  elif [[ $1 == *.so.* ]]; then
    [[ $(PATH=$PATH:/sbin:/usr/sbin ldconfig -p) == *"$1"* ]]
  else
    command -v "$1" >/dev/null
  fi
}

# provide NEED...: installs what is missing on Debian or Ubuntu, and lists it elsewhere.
provide() {
  local need missing=() as_root=()
  for need in "$@"; do is_present "${need#*:}" || missing+=("${need%%:*}"); done
  ((${#missing[@]})) || return 0

  ((EUID == 0)) || as_root=(sudo)
  if ! command -v apt-get >/dev/null || { ((EUID != 0)) && ! command -v sudo >/dev/null; }; then
    say "these are missing, by their Debian names; install them and run this again: ${missing[*]}"
    return 1
  fi
  say "installing ${missing[*]}"
  {
    "${as_root[@]}" apt-get update -qq || say "the package lists could not all be updated; trying those at hand"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
  } </dev/null >&2
}

# provide_python FOLDER REQUIREMENTS: a virtual environment with the packages of that file.
provide_python() {
  cmp -s "$2" "$1/requirements.txt" && return 0
  provide "${python_needs[@]}" || return 1
  say "installing Python packages in $1"
  { python3 -m venv "$1" && "$1/bin/pip" install --quiet --disable-pip-version-check -r "$2"; } </dev/null >&2 &&
    cp "$2" "$1/requirements.txt"
}

conda_manager() { type -P micromamba || type -P mamba || type -P conda; }

# Puts a .NET 8 SDK on PATH: the machine's own, or else conda-forge's or the distribution's.
provide_dotnet() {
  local manager folder=$build/dotnet
  [[ $(dotnet --list-sdks 2>/dev/null) == *8.0.* ]] && return 0
  manager=$(conda_manager) || true
  if [[ ! -x $folder/lib/dotnet/dotnet && -n $manager ]]; then
    say "installing the .NET SDK in $folder"
    "$manager" create --yes --quiet --prefix "$folder" --override-channels -c conda-forge dotnet-sdk=8 </dev/null >&2 || true
  fi
  if [[ -x $folder/lib/dotnet/dotnet ]]; then
    export DOTNET_ROOT=$folder/lib/dotnet PATH=$folder/lib/dotnet:$PATH
  else
    apt-cache show dotnet-sdk-8.0 >/dev/null 2>&1 && provide dotnet-sdk-8.0:dotnet
  fi
}

# Machine code for an H100 and for the GPUs of this machine, which then start without a compilation by the driver.
local_architectures() {
  { nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } |
    tr -d . | awk '/^[0-9]+$/ && $1 >= 75; END { print 90 }' | sort -un | paste -sd';'
}

# configure [CMAKE_OPTION...]: only when the build folder is new or there are options.
configure() {
  [[ $# == 0 && -f $build/build.ninja ]] && return 0
  local first=()
  [[ -f $build/build.ninja ]] || first=(-G Ninja -DGPU_BUILD_TESTS=OFF "-DGPU_CUDA_MACHINE_CODE=$(local_architectures)")
  cmake -S "$root" -B "$build" --log-level=NOTICE -Wno-dev "${first[@]}" "$@" </dev/null >&2
}

# compile [TARGET...]: silent when there is nothing to do.
compile() {
  if [[ $(ninja -C "$build" -n "$@" 2>&1 </dev/null) != *'no work to do'* ]]; then
    say "building in $build"
    ninja -C "$build" -j "$(nproc)" "$@" </dev/null >&2
  fi
}

build_program() {
  provide "${build_needs[@]}"
  # shellcheck disable=SC2119
  configure
  compile gpucli
}

# run_tests [CTEST_ARGUMENT...]: on every core, and without those labelled "long" unless GPU_LONG_TESTS is set.
run_tests() {
  local selection=(--label-exclude long)
  [[ -z ${GPU_LONG_TESTS:-} ]] || selection=()
  exec ctest --test-dir "$build" --output-on-failure --no-tests=error -j "$(nproc)" "${selection[@]}" "$@"
}

# build_everything [CMAKE_OPTION...]
build_everything() {
  provide "${build_needs[@]}" "${test_needs[@]}"
  provide "${mpi_needs[@]}" || say "there is no MPI, so gpucli-mpi is not built"
  configure -DGPU_BUILD_TESTS=ON "$@"
  compile all
}

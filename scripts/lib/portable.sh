# shellcheck shell=bash disable=SC2154
# The toolchain of the ready-made packages, and the libraries and licences that they carry. It needs common.sh.

toolchain=$build/toolchain
compiler=$toolchain/bin/x86_64-conda-linux-gnu
clp=$build/clp
portable=$build/portable

# provide_conda FOLDER ARGUMENT...: made again when the arguments change.
provide_conda() {
  local folder=$1 manager
  shift
  [[ $(cat "$folder/.wanted" 2>/dev/null) == "$*" ]] && return 0
  if ! manager=$(conda_manager); then
    say "this needs micromamba, mamba or conda, for compilers that target glibc 2.28"
    return 1
  fi
  say "installing conda-forge's packages in $folder"
  rm -rf "$folder"
  "$manager" create --yes --quiet --prefix "$folder" --override-channels -c conda-forge "$@" </dev/null >&2
  echo "$*" >"$folder/.wanted"
}

provide_toolchain() {
  provide_conda "$toolchain" gxx_linux-64=13 sysroot_linux-64=2.28 cuda-version=13.0 cuda-nvcc cuda-cudart-static \
    cuda-cuobjdump libcublas-dev eigen=3.4 fmt=12 cli11=2 nlohmann_json=3 fast_float=8 dlpack=1 libutf8proc=2 zlib patchelf
  # This compiler would make every program look for libraries in the toolchain's folder.
  sed -i "s|-rpath $toolchain/lib|-rpath-link $toolchain/lib|" "$toolchain"/lib/gcc/*/*/specs
  # Later builds need a newer C++ runtime than manylinux_2_28 has.
  provide_conda "$clp" --no-deps coin-or-clp=1.17.6 coin-or-utils=2.11.4 bzip2
}

# make_private FILE NAME [PATCHELF_OPTION...]: a copy that cannot take the place of a program's own, or be replaced by it.
make_private() {
  local name=libgpu_$2.so
  cp -L "$1" "$portable/lib/$name"
  shift 2
  # shellcheck disable=SC2016
  "$toolchain/bin/patchelf" --set-soname "$name" --set-rpath '$ORIGIN' "$portable/lib/$name"
  (($# == 0)) || "$toolchain/bin/patchelf" "$@" "$portable/lib/$name"
}

make_private_libraries() {
  rm -rf "$portable"
  mkdir -p "$portable/lib"
  make_private "$toolchain/lib/libgomp.so.1" gomp
  make_private "$toolchain/lib/libutf8proc.so" utf8proc
  # Clp calls two routines of LAPACK, and nothing of the other libraries that are removed here.
  "$compiler-g++" -O2 -DNDEBUG -shared -fPIC -s -isystem "$toolchain/include/eigen3" "$root/scripts/lib/dense_lu.cpp" \
    -static-libstdc++ -Wl,--exclude-libs,ALL -o "$build/dense_lu.so"
  make_private "$build/dense_lu.so" lapack
  make_private "$clp/lib/libbz2.so.1.0" bz2
  make_private "$clp/lib/libCoinUtils.so.3" CoinUtils --remove-needed libblas.so.3 \
    --replace-needed liblapack.so.3 libgpu_lapack.so --replace-needed libbz2.so.1.0 libgpu_bz2.so
  make_private "$clp/lib/libClp.so.1" Clp --remove-needed libreadline.so.8 --remove-needed libncurses.so.6 \
    --remove-needed libtinfo.so.6 --replace-needed libCoinUtils.so.3 libgpu_CoinUtils.so
}

gather_licences() {
  local record package
  mkdir -p "$portable/licenses"
  for record in "$clp"/conda-meta/*.json \
    "$toolchain"/conda-meta/{cli11,cuda-cudart-static_linux-64,dlpack,eigen,fast_float,fmt,libutf8proc,nlohmann_json,zlib}-[0-9]*.json; do
    package=$(python3 -c 'import json, sys; print(json.load(sys.stdin)["extracted_package_dir"])' <"$record")
    cp -r "$package/info/licenses" "$portable/licenses/$(basename "${record%-*}")"
  done
  cp -rL "$toolchain/share/licenses/libstdc++" "$portable/licenses/gcc-runtime"
  cp "$root/scripts/lib/THIRD_PARTY" "$portable/licenses/README"
}

# Third-party libraries. scripts/lib/common.sh names the Debian package of each.
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt 8 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(MPI QUIET COMPONENTS C)
# fmt and utf8proc change their file names from one distribution to the next. They are compiled in, so that a wheel or a
# NuGet package runs on any.
find_library(UTF8PROC_STATIC_LIBRARY NAMES libutf8proc.a utf8proc REQUIRED)
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

# Third-party libraries. scripts/lib/packages.sh names the Debian package of each.
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt 8 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)

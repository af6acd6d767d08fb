// gpucli
#include "program.hpp"

gpucli::Handle<gpu_context> gpucli::open_context(const std::string& device, int threads) {
  return open_own_context(device, threads);
}

int main(int argc, char** argv) { return gpucli::run_program("gpucli", argc, argv); }

// gpucli
#include "program.hpp"

gpu::Context gpucli::open_context(const gpu::ContextOptions& options) { return gpu::Context(options); }

int main(int argc, char** argv) { return gpucli::run_program("gpucli", argc, argv); }

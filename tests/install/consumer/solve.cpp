// solve FILE TARGET: prints the best objective.
#include <gpu/ising.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const auto problem = gpu::ising::Problem::read(argv[1]);
  std::cout << solve(gpu::Context(), problem, {.target = std::stod(argv[2])}).objective() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// libgpu's side of bench/cipher.py: prints "name value" lines, or a plaintext on each line.
// Usage: cipher_bench DEVICE THREADS translate | keys WORDS LEXICON | solve SECONDS RUNS FILE...
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <random>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "gpu/gpu.h"

namespace {

using Index = std::int64_t;

void check(gpu_status status) {
  if (status != GPU_OK) throw std::runtime_error(gpu_last_error());
}

double median_seconds(const std::function<void()>& run, int repeats) {
  std::vector<double> times(repeats + 1);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    run();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times.begin() + 1, times.end());
  return times[1 + (repeats / 2)];
}

/// It lasts until the program ends.
template <class T>
T* pinned(gpu_context* context, Index count) {
  gpu_buffer* buffer = nullptr;
  check(gpu_buffer_create(context, GPU_MEMORY_HOST, count * Index{sizeof(T)}, &buffer));
  return static_cast<T*>(gpu_buffer_data(buffer));
}

/// Mappings a second, for 100 words of 27 letters, each of which has a letter with a chance of one in five.
void translate(gpu_context* context) {
  constexpr Index letters = 27;
  constexpr Index count = 10'000;
  std::mt19937 random(1);
  std::vector<std::uint64_t> words(100);
  std::vector<std::uint64_t> mappings(count * letters);
  std::vector<std::uint64_t> results(count * words.size());
  for (Index at = 0; at < 100 * letters; ++at) words[at / letters] |= (random() % 5 == 0 ? 1U : 0U) << (at % letters);
  for (std::uint64_t& row : mappings) row = 1U << (random() % letters);
  const auto rate = [&](const std::uint64_t* from, std::uint64_t* to) {
    return count /
           median_seconds(
               [&] { check(gpu_cipher_sets_translate(context, letters, 100, words.data(), count, from, to)); }, 21);
  };
  auto* own_mappings = pinned<std::uint64_t>(context, std::ssize(mappings));
  std::ranges::copy(mappings, own_mappings);
  fmt::print("pinned {}\npageable {}\n", rate(own_mappings, pinned<std::uint64_t>(context, std::ssize(results))),
             rate(mappings.data(), results.data()));
}

/// Random keys a second from pinned host memory, over the whole call, and the context's peak bytes.
void score_keys(gpu_context* context, const char* words_path, const char* lexicon_path) {
  gpu_cipher_words* lists[2];
  gpu_cipher_words_info sizes[2];
  for (const int i : {0, 1}) {
    check(gpu_cipher_words_read(i == 0 ? words_path : lexicon_path, nullptr, &lists[i]));
    check(gpu_cipher_words_get_info(lists[i], &sizes[i], sizeof sizes[i]));
  }
  constexpr Index most = 100'000'000;
  constexpr Index run = 100'000;
  const Index symbols = sizes[0].letter_count;
  auto* keys = pinned<std::uint8_t>(context, most * symbols);
#pragma omp parallel for
  for (Index first = 0; first < most; first += run) {
    std::mt19937_64 random(first);
    std::vector<std::uint8_t> letters(std::max(sizes[1].letter_count, symbols));
    for (Index i = 0; i < std::ssize(letters); ++i) letters[i] = i % sizes[1].letter_count;
    for (Index key = first; key < first + run; ++key) {
      std::ranges::shuffle(letters, random);
      std::copy_n(letters.begin(), symbols, keys + (key * symbols));
    }
  }
  gpu_cipher_match_options options;
  check(gpu_cipher_match_options_init(&options, sizeof options));
  options.keys = keys;
  for (const auto& [name, count, controls] :
       {std::tuple{"tenth", most / 10, 0}, {"all", most, 0}, {"controlled", most, options.controls}}) {
    options.key_count = count;
    options.controls = controls;
    check(gpu_context_trim(context));
    const auto match = [&] {
      gpu_cipher_matches* matches = nullptr;
      check(gpu_cipher_match(context, lists[0], lists[1], &options, &matches));
      gpu_cipher_matches_destroy(matches);
    };
    const double seconds = median_seconds(match, 3);
    gpu_context_info info;
    check(gpu_context_get_info(context, &info, sizeof info));
    fmt::print("{0} {1}\n{0}_memory {2}\n", name, static_cast<double>(count) / seconds, info.memory_peak);
  }
}

/// Prints each run's seconds and plaintext.
void solve(gpu_context* context, double time_limit, int runs, std::span<char*> paths) {
  gpu_cipher_model* model = nullptr;
  check(gpu_cipher_model_create_english(&model));
  gpu_cipher_solve_options options;
  check(gpu_cipher_solve_options_init(&options, sizeof options));
  options.time_limit = time_limit;
  for (const char* path : paths) {
    gpu_cipher_text* text = nullptr;
    check(gpu_cipher_text_read(path, GPU_CIPHER_SYMBOLS_AUTO, GPU_CIPHER_SPACES_AUTO, &text));
    for (options.seed = 0; std::cmp_less(options.seed, runs); ++options.seed) {
      gpu_cipher_solutions* solutions = nullptr;
      gpu_cipher_solutions_info info;
      gpu_cipher_solution best;
      check(gpu_cipher_solve(context, text, model, &options, &solutions));
      check(gpu_cipher_solutions_get_info(solutions, &info, sizeof info));
      check(gpu_cipher_solutions_get_solution(solutions, 0, &best, sizeof best));
      std::string plaintext = best.plaintext;
      std::erase(plaintext, '\n');
      fmt::print("{} {}\n", info.seconds, plaintext);
      gpu_cipher_solutions_destroy(solutions);
    }
    gpu_cipher_text_destroy(text);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::string part = argc > 3 ? argv[3] : "";
    if (part != "translate" && !(part == "keys" && argc == 6) && !(part == "solve" && argc > 6)) {
      throw std::runtime_error("usage: DEVICE THREADS translate | keys WORDS LEXICON | solve SECONDS RUNS FILE...");
    }
    gpu_context_options options;
    check(gpu_context_options_init(&options, sizeof options));
    options.device = argv[1];
    options.threads = std::stoi(argv[2]);
    gpu_context* context = nullptr;
    check(gpu_context_create(&options, &context));
    if (part == "translate") translate(context);
    if (part == "keys") score_keys(context, argv[4], argv[5]);
    if (part == "solve") solve(context, std::stod(argv[4]), std::stoi(argv[5]), {argv + 6, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cipher_bench: %s\n", error.what());
    return 1;
  }
}

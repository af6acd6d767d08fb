// A fixture that solves texts, by default with the English model.
#pragma once

#include <algorithm>
#include <random>

#include "tests/cipher/support.hpp"

namespace testing {

/// Numbers, of which a letter has one for every `share` of its uses.
inline std::string homophonic(const std::string& letters, int share) {
  std::mt19937 random(3);
  std::string numbers;
  for (const char letter : letters)
    numbers += std::to_string((letter * 100) + (random() % (1 + (std::ranges::count(letters, letter) / share)))) + " ";
  return numbers;
}

inline double share_right(const std::string& found, const std::string& known) {
  const std::string letters = letters_in(found);
  int right = 0;
  for (std::size_t i = 0; i < known.size(); ++i) right += letters.at(i) == known[i] ? 1 : 0;
  return right / static_cast<double>(known.size());
}

struct Solved {
  std::shared_ptr<gpu_cipher_solutions> handle;
  gpu_cipher_solutions_info info = asked<gpu_cipher_solutions_info>(gpu_cipher_solutions_get_info, handle.get());

  [[nodiscard]] gpu_cipher_solution at(int64_t index) const {
    return asked<gpu_cipher_solution>(gpu_cipher_solutions_get_solution, handle.get(), index);
  }
  [[nodiscard]] std::string plaintext() const { return at(0).plaintext; }
};

class Solving : public WithContext {
 protected:
  Solving() { options_.chains = 32; }

  Solved solve(const std::string& text, gpu_cipher_spaces spaces = GPU_CIPHER_SPACES_AUTO,
               gpu_context* context = nullptr) {
    options_.crib_count = std::ssize(cribs_);
    options_.cribs = cribs_.data();
    options_.crib_positions = positions_.data();
    return {owned(gpu_cipher_solutions_destroy, gpu_cipher_solve, context == nullptr ? context_ : context,
                  text_of(text, GPU_CIPHER_SYMBOLS_AUTO, spaces).get(), model_.get(), &options_)};
  }

  std::shared_ptr<gpu_cipher_model> model_ = owned(gpu_cipher_model_destroy, gpu_cipher_model_create_english);
  gpu_cipher_solve_options options_ = asked<gpu_cipher_solve_options>(gpu_cipher_solve_options_init);
  std::vector<const char*> cribs_;
  std::vector<int64_t> positions_;
  const std::string letters_ = letters_in(passage);
};

}  // namespace testing

// What the cipher commands share.
#pragma once

#include "monitor.hpp"
#include "session.hpp"

namespace gpucli {

struct EffortFlags {
  std::int64_t top = 1;
  double time_limit = 0;
  std::int64_t chains = 0;
  std::int64_t rounds = 0;
  std::string key_out;

  void add_options(std::vector<Option>& options, const char* time_help, const char* rounds_help);

  /// Runs a search of the library with these flags and a progress bar. One that is cancelled gives its result too.
  template <class Result, class Options, class Search>
  Handle<Result> run(Session& session, const char* label, Options& settings, const Search& search) const {
    gpu_context* context = session.context().get();
    Monitor monitor(label, session.flags().quiet);
    settings.top = top;
    settings.time_limit = time_limit;
    settings.chains = chains;
    settings.rounds = rounds;
    settings.seed = session.flags().seed;
    settings.progress = Monitor::callback;
    settings.user_data = &monitor;
    Result* result = nullptr;
    const gpu_status status = search(context, &result);
    if (result == nullptr) check(status);
    return Handle<Result>(result);
  }
};

inline const std::vector<std::string> symbol_words{"auto", "letters", "characters", "tokens"};
inline const std::vector<std::string> ending_words{"finished", "agreed", "time_limit", "interrupted"};

inline Option transcriber_option(std::string& code) {
  return {"--transcriber", &code, "Whose lines of IVTFF to read, such as H (default: the one with the most)"};
}

Json json_of(const gpu_cipher_key* key);
/// Such as "a=X b=Y".
std::string text_of(const gpu_cipher_key* key);

}  // namespace gpucli

// The work of gpu/cipher.h: translating sets, solving and matching.
#include <array>

#include "capi/cipher_handles.hpp"
#include "capi/cipher_options.g.hpp"
#include "libgpu/cipher/match/match.hpp"
#include "libgpu/cipher/solve/diagnosis.hpp"
#include "libgpu/cipher/solve/solve.hpp"
#include "libgpu/cipher/translate.hpp"
#include "libgpu/io/array.hpp"

using namespace libgpu;
using namespace libgpu::capi;
using namespace libgpu::cipher;

struct gpu_cipher_analysis {
  explicit gpu_cipher_analysis(Diagnosis given) : diagnosis(std::move(given)) {
    for (const Family family : diagnosis.families) families.push_back(static_cast<gpu_cipher_family>(family));
  }

  Diagnosis diagnosis;
  std::vector<gpu_cipher_family> families;
};

struct gpu_cipher_solutions {
  explicit gpu_cipher_solutions(Solved given) : solved(std::move(given)) {
    for (Solution& solution : solved.solutions) keys.push_back({std::move(solution.key)});
  }

  Solved solved;
  std::vector<gpu_cipher_key> keys;
  std::string warnings = join_lines(solved.warnings);
};

struct gpu_cipher_matches {
  explicit gpu_cipher_matches(Matched given) : matched(std::move(given)) {
    for (Explained& each : matched.best) {
      keys.push_back({std::move(each.key)});
      translations.push_back(pointers_to(each.translations));
    }
  }

  Matched matched;
  std::vector<gpu_cipher_key> keys;
  std::vector<std::vector<const char*>> translations;
  std::string warnings = join_lines(matched.warnings);
};

namespace {

static_assert(static_cast<int>(Kind::homophonic) == GPU_CIPHER_KIND_HOMOPHONIC &&
              static_cast<int>(Mode::automatic) == GPU_CIPHER_MODE_AUTO &&
              static_cast<int>(Family::transposed_substitution) == GPU_CIPHER_FAMILY_TRANSPOSED_SUBSTITUTION &&
              static_cast<int>(Ending::cancelled) == GPU_CIPHER_ENDING_CANCELLED);
static_assert(std::is_nothrow_move_constructible_v<gpu_cipher_key>);

Index product_of(Index rows, Index columns) { return io::count_elements(std::array{rows, columns}); }

void check_index(Index index, std::size_t count) {
  require(index >= 0 && std::cmp_less(index, count), "index is {}; it must be from 0 to {}", index, count - 1);
}

const LanguageModel* model_of(const gpu_cipher_model* model) { return model == nullptr ? nullptr : model->model.get(); }

void report_cancelling(Ending ending) {
  if (ending == Ending::cancelled)
    fail(Status::cancelled, "the search was cancelled; the result holds the best so far");
}

}  // namespace

gpu_status gpu_cipher_sets_translate(gpu_context* context, int64_t letters, int64_t word_count, const uint64_t* words,
                                     int64_t mapping_count, const uint64_t* mappings, uint64_t* results) {
  return guard([&] {
    const int size = checked_letters(letters);
    const double rows = static_cast<double>(word_count) * static_cast<double>(mapping_count) * size;
    translate(placement_of(context).for_arrays(multiply_adds_of_a_lookup * rows), size,
              span_of(words, word_count, "words"), span_of(mappings, product_of(mapping_count, size), "mappings"),
              span_of(results, product_of(mapping_count, word_count), "results").data());
  });
}

gpu_status gpu_cipher_sets_pack(int64_t letters, int64_t count, const uint8_t* matrix, uint64_t* sets) {
  return guard([&] {
    const int size = checked_letters(letters);
    pack(size, span_of(matrix, product_of(count, size), "matrix"), span_of(sets, count, "sets").data());
  });
}

gpu_status gpu_cipher_sets_unpack(int64_t letters, int64_t count, const uint64_t* sets, uint8_t* matrix) {
  return guard([&] {
    const int size = checked_letters(letters);
    unpack(size, span_of(sets, count, "sets"), span_of(matrix, product_of(count, size), "matrix").data());
  });
}

gpu_status gpu_cipher_analyze(const gpu_cipher_text* text, const gpu_cipher_model* model,
                              gpu_cipher_analysis** analysis) {
  return guard([&] {
    gpu_cipher_analysis*& created = fresh(analysis, "analysis");
    created = new gpu_cipher_analysis(diagnose(deref(text, "text").text, {model_of(model), Language::automatic}, 1));
  });
}

void gpu_cipher_analysis_destroy(gpu_cipher_analysis* analysis) { delete analysis; }

gpu_status gpu_cipher_analysis_get_info(const gpu_cipher_analysis* analysis, gpu_cipher_analysis_info* info,
                                        int64_t struct_size) {
  return guard([&] {
    const Diagnosis& self = deref(analysis, "analysis").diagnosis;
    write_struct(info, struct_size,
                 {0, self.index_of_coincidence, self.entropy, std::ssize(self.families), analysis->families.data(),
                  self.probabilities.data(), std::ssize(self.periods), self.periods.data(), self.coincidences.data()},
                 "info");
  });
}

gpu_status gpu_cipher_solve_options_init(gpu_cipher_solve_options* options, int64_t struct_size) {
  return init_options(options, struct_size);
}

gpu_status gpu_cipher_solve(gpu_context* context, const gpu_cipher_text* text, const gpu_cipher_model* model,
                            const gpu_cipher_solve_options* options, gpu_cipher_solutions** solutions) {
  return guard([&] {
    gpu_cipher_solutions*& created = fresh(solutions, "solutions");
    const auto given = read_options(options);
    SolveRequest request;
    load(given, request, request.effort);
    request.effort.progress = progress_of(given.progress, given.user_data);
    request.fixed = given.fixed == nullptr ? nullptr : &given.fixed->key;
    for (const char* crib : span_of(given.cribs, given.crib_count, "cribs")) {
      const Index position = given.crib_positions == nullptr ? -1 : given.crib_positions[request.cribs.size()];
      request.cribs.push_back({utf8_text(crib, "a crib"), position == -1 ? std::nullopt : std::optional(position)});
    }
    Context& chosen = placement_of(context).for_job(is_small(deref(text, "text").text, request));
    created = new gpu_cipher_solutions(solve(chosen, text->text, model_of(model), std::move(request)));
    report_cancelling(created->solved.ending);
  });
}

void gpu_cipher_solutions_destroy(gpu_cipher_solutions* solutions) { delete solutions; }

gpu_status gpu_cipher_solutions_get_info(const gpu_cipher_solutions* solutions, gpu_cipher_solutions_info* info,
                                         int64_t struct_size) {
  return guard([&] {
    const Solved& self = deref(solutions, "solutions").solved;
    write_struct(
        info, struct_size,
        {0, std::ssize(self.solutions), static_cast<gpu_cipher_kind>(self.kind),
         static_cast<gpu_cipher_ending>(self.ending), self.chains, self.agreeing, self.seconds,
         solutions->warnings.c_str(), self.confident ? 1 : 0, 0, static_cast<gpu_cipher_family>(self.family),
         static_cast<gpu_cipher_language>(self.language), self.saving, static_cast<gpu_cipher_spaces>(self.spacing), 0},
        "info");
  });
}

gpu_status gpu_cipher_solutions_get_solution(const gpu_cipher_solutions* solutions, int64_t index,
                                             gpu_cipher_solution* solution, int64_t struct_size) {
  return guard([&] {
    check_index(index, deref(solutions, "solutions").keys.size());
    const Solution& own = solutions->solved.solutions[index];
    write_struct(
        solution, struct_size,
        {0, own.plaintext.c_str(), &solutions->keys[index], own.score, own.words.c_str(), own.description.c_str()},
        "solution");
  });
}

gpu_status gpu_cipher_match_options_init(gpu_cipher_match_options* options, int64_t struct_size) {
  return init_options(options, struct_size);
}

gpu_status gpu_cipher_match(gpu_context* context, const gpu_cipher_words* words, const gpu_cipher_words* lexicon,
                            const gpu_cipher_match_options* options, gpu_cipher_matches** matches) {
  return guard([&] {
    gpu_cipher_matches*& created = fresh(matches, "matches");
    const gpu_cipher_match_options given = read_options(options);
    const WordList& list = deref(words, "words").list;
    const Index entries = product_of(given.key_count, std::ssize(list.alphabet));
    require((entries > 0) == (given.keys != nullptr || given.matrices != nullptr),
            "key_count is {}; it must be positive just if keys or matrices is set", given.key_count);
    MatchRequest request;
    load(given, request, request.effort);
    request.effort.progress = progress_of(given.progress, given.user_data);
    request.batch = {span_of(given.keys, given.keys == nullptr ? 0 : entries, "keys"),
                     span_of(given.matrices, given.matrices == nullptr ? 0 : entries, "matrices")};
    const double lookups = static_cast<double>(entries) * static_cast<double>(list.words.size());
    Context& chosen = request.batch.empty() ? placement_of(context).for_job(is_small(list, request))
                                            : placement_of(context).for_arrays(multiply_adds_of_a_lookup * lookups);
    created = new gpu_cipher_matches(match(chosen, list, deref(lexicon, "lexicon").list, std::move(request)));
    report_cancelling(created->matched.ending);
  });
}

void gpu_cipher_matches_destroy(gpu_cipher_matches* matches) { delete matches; }

gpu_status gpu_cipher_matches_get_info(const gpu_cipher_matches* matches, gpu_cipher_matches_info* info,
                                       int64_t struct_size) {
  return guard([&] {
    const Matched& self = deref(matches, "matches").matched;
    const MatchState& state = self.state;
    write_struct(
        info, struct_size,
        {0, std::ssize(self.best), std::ssize(state.control_hits), state.control_hits.data(), self.significant ? 1 : 0,
         static_cast<gpu_cipher_ending>(self.ending), self.verdict.c_str(), state.keys, state.rounds, self.seconds,
         matches->warnings.c_str(), self.converged ? 1 : 0, static_cast<gpu_cipher_mode>(self.mode), self.lead},
        "info");
  });
}

gpu_status gpu_cipher_matches_get_entry(const gpu_cipher_matches* matches, int64_t index, gpu_cipher_match_entry* entry,
                                        int64_t struct_size) {
  return guard([&] {
    check_index(index, deref(matches, "matches").keys.size());
    const Match& own = matches->matched.best[index].match;
    write_struct(entry, struct_size,
                 {0, own.hits, own.index, &matches->keys[index], matches->translations[index].data()}, "entry");
  });
}

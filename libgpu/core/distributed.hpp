// Work that is divided among ranks. Rank 0 runs the whole algorithm and makes every decision, so that the result cannot
// depend on the number of ranks. Each rank, rank 0 too, has a Part that does its share of what rank 0 asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>

#include "libgpu/core/broadcast.hpp"
#include "libgpu/core/context.hpp"
#include "libgpu/core/fail.hpp"

namespace libgpu {

/// What rank 0 announces between calls.
enum class Task : std::uint8_t {
  release,
  ising_search,
  cipher_solve,
  cipher_match,
  mlp_training,
  mlp_ensemble,
  model_search
};

/// A Part has a `task`, a tuple `Inputs` of what its constructor borrows after the context, and a function `calls()`
/// that gives a tuple of its member functions. Those run within Communicator::together.
template <class Part>
class Distributed {
 public:
  /// On rank 0.
  template <class... Given>
  explicit Distributed(Context& context, const Given&... inputs) : communicator_(context.communicator()) {
    static_assert(std::is_same_v<std::tuple<Given...>, typename Part::Inputs>);
    require(communicator_.ranks() == 1 || !communicator_.busy, "the context's ranks are at work on another call");
    communicator_.announce(static_cast<int>(Part::task));
    communicator_.together([&] {
      send(inputs...);
      own_.emplace(context, inputs...);
    });
    communicator_.busy = true;
  }
  Distributed(const Distributed&) = delete;
  Distributed& operator=(const Distributed&) = delete;
  ~Distributed() {
    communicator_.busy = false;
    try {
      communicator_.announce(finished);
    } catch (const std::exception&) {
      return;  // The next use of the communicator says so.
    }
  }

  /// Runs the function on every rank, and returns rank 0's result.
  template <class Result, class... Parameters>
  Result call(Result (Part::*function)(Parameters...), const std::remove_cvref_t<Parameters>&... arguments) {
    communicator_.announce(number_of(function));
    std::conditional_t<std::is_void_v<Result>, std::monostate, Result> result{};
    communicator_.together([&] {
      send(arguments...);
      if constexpr (std::is_void_v<Result>) {
        (own().*function)(arguments...);
      } else {
        result = (own().*function)(arguments...);
      }
    });
    if constexpr (!std::is_void_v<Result>) return result;
  }

  [[nodiscard]] Part& own() { return *own_; }
  [[nodiscard]] const Part& own() const { return *own_; }

  /// On the other ranks, once the task has been announced. What follows from an error is for rank 0 to decide.
  static void serve(Context& context) {
    Communicator& communicator = context.communicator();
    const auto attempt = [&](const auto& body) {
      try {
        communicator.together(body);
        return true;
      } catch (const SharedError&) {
        return false;
      }
    };
    std::optional<typename Part::Inputs> inputs;
    std::optional<Part> part;
    const bool made = attempt([&] {
      broadcast(communicator, inputs.emplace());
      std::apply([&](const auto&... each) { part.emplace(context, each...); }, *inputs);
    });
    for (int order = made ? communicator.announce(0) : finished; order != finished; order = communicator.announce(0)) {
      for_each_call([&]<class Result, class... Parameters>(int number, Result (Part::*function)(Parameters...)) {
        if (number != order) return;
        attempt([&] {
          std::tuple<std::remove_cvref_t<Parameters>...> arguments;
          broadcast(communicator, arguments);
          std::apply([&](const auto&... each) { (void)((*part).*function)(each...); }, arguments);
        });
      });
    }
  }

 private:
  static constexpr int finished = -1;

  template <class Visit>
  static void for_each_call(const Visit& visit) {
    int number = 0;
    std::apply([&](auto... each) { (visit(number++, each), ...); }, Part::calls());
  }

  template <class Function>
  static int number_of(Function function) {
    std::optional<int> found;
    for_each_call([&]<class Each>(int number, Each each) {
      if constexpr (std::is_same_v<Each, Function>) found = each == function ? number : found;
    });
    if (!found) fail(Status::internal, "a part does not list one of its calls");
    return *found;
  }

  template <class... Values>
  void send(const Values&... values) {
    if (communicator_.ranks() > 1) (broadcast(communicator_, const_cast<Values&>(values)), ...);
  }

  Communicator& communicator_;
  std::optional<Part> own_;
};

}  // namespace libgpu

// Numbers the formulas, so that one kernel runs any of them.
#pragma once

#include <type_traits>

#include "libgpu/tensor/kernels/formulas.hpp"

namespace libgpu::tensor {

/// An operation's value or one of its gradients.
struct Formula {
  int number = -1;
  unsigned reads = 0;      ///< Which of A, B, Y and G it reads, as a mask of their bits.
  bool passes_on = false;  ///< It returns the result's gradient unchanged, so it needs no kernel.

  template <class Name>
  [[nodiscard]] constexpr bool needs() const {
    return (reads & Name::bit) != 0;
  }
};

struct Operation {
  const char* name;
  Formula value;
  Formula gradients[2];
  bool is_exact = false;  ///< It has a formula for integers.
};

namespace formulas {

constexpr int parts = 3;

/// Calls Function with the kernel's inputs that its parameters name.
template <class Op, auto Function, class Type = decltype(Function)>
struct Call;
template <class Op, auto Function, class Result, class... Names>
struct Call<Op, Function, Result (*)(Names...)> {
  using Operation = Op;
  static constexpr unsigned reads = (Names::bit | ...);
  static constexpr unsigned slots = ((1U << Names::slot) | ...);
  static constexpr bool passes_on = std::is_same_v<Result, G>;
  GPU_HOST_DEVICE float operator()(float a, float b, float g) const {
    return Function(Names{Names::slot == 0 ? a : (Names::slot == 1 ? b : g)}...);
  }
};

template <class Op>
concept HasExact = requires { &Op::exact; };
template <class Op>
concept HasGradientA = requires { &Op::gradient_a; };
template <class Op>
concept HasGradientB = requires { &Op::gradient_b; };

/// Calls visit(part, call) for each formula that Op has.
template <class Op, class Visit>
GPU_HOST_DEVICE constexpr void for_each_part(const Visit& visit) {
  visit(0, Call<Op, &Op::value>{});
  if constexpr (HasGradientA<Op>) visit(1, Call<Op, &Op::gradient_a>{});
  if constexpr (HasGradientB<Op>) visit(2, Call<Op, &Op::gradient_b>{});
}

template <class Op, class... Listed>
constexpr Operation describe(List<Listed...> /*all*/) {
  int place = 0;
  static_assert((std::is_same_v<Op, Listed> || ...), "the operation is missing from formulas::All");
  static_cast<void>(((std::is_same_v<Op, Listed> || (++place, false)) || ...));
  Operation operation{Op::name, {}, {}, HasExact<Op>};
  for_each_part<Op>([&]<class Call>(int part, Call /*call*/) {
    (part == 0 ? operation.value : operation.gradients[part - 1]) = {(place * parts) + part, Call::reads,
                                                                     Call::passes_on};
  });
  return operation;
}

template <int Place, class First, class... Rest>
GPU_HOST_DEVICE constexpr auto operation_at(List<First, Rest...> /*all*/) {
  if constexpr (Place == 0) {
    return First{};
  } else {
    return operation_at<Place - 1>(List<Rest...>{});
  }
}

/// A binary search among the operations from Low up to High, since a GPU does this for each step of a chain.
template <int Low, int High, class Body>
GPU_HOST_DEVICE void dispatch(int number, const Body& body) {
  if constexpr (High - Low > 1) {
    // The first operations are the most used, so the halves are unequal.
    constexpr int middle = Low + ((High - Low + 2) / 3);
    number < middle* parts ? dispatch<Low, middle>(number, body) : dispatch<middle, High>(number, body);
  } else {
    for_each_part<decltype(operation_at<Low>(All{}))>([&]<class Call>(int part, Call call) {
      if constexpr (!Call::passes_on) {
        if (number == (Low * parts) + part) body(call);
      }
    });
  }
}

template <class Body, class... Listed>
GPU_HOST_DEVICE void dispatch_exact(int number, const Body& body, List<Listed...> /*all*/) {
  const auto visit = [&]<class Op>(Op op) {
    if constexpr (HasExact<Op>) body(op);
    return true;
  };
  static_cast<void>(((number == 0 ? visit(Listed{}) : (number -= parts, false)) || ...));
}

}  // namespace formulas

template <class Op>
inline constexpr Operation operation = formulas::describe<Op>(formulas::All{});

/// Calls body(formula), where formula(a, b, g) computes the one with this number.
template <class Body>
GPU_HOST_DEVICE void with_formula(int number, const Body& body) {
  formulas::dispatch<0, formulas::All::size>(number, body);
}

/// Calls body(op) with the struct of the operation whose value has this number. It must have an exact formula.
template <class Body>
GPU_HOST_DEVICE void with_exact_formula(int number, const Body& body) {
  formulas::dispatch_exact(number, body, formulas::All{});
}

}  // namespace libgpu::tensor

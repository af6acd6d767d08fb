// Runs a task a line of its loop at a time. The busiest tasks have lines of their own, which vectorise.
#include <algorithm>

#include "libgpu/core/parallel.hpp"
#include "libgpu/tensor/cpu/routines.hpp"
#include "libgpu/tensor/cpu/task_runner.hpp"

namespace libgpu::tensor::cpu {
namespace {

/// `count` positions along the innermost axis.
struct Line {
  Offsets first;
  Offsets steps;
  Index count;

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Index i = 0; i < count; ++i) {
      visit(Offsets{{first.of[0] + (i * steps.of[0]), first.of[1] + (i * steps.of[1]), first.of[2] + (i * steps.of[2]),
                     first.of[3] + (i * steps.of[3])}});
    }
  }
};

template <class Each>
void run_line(const Each& task, const Line& line) {
  if constexpr (std::is_base_of_v<Selection, Each>) {
    if (line.steps.of[2] == 0) {
      const Index index = task.indices.at(line.first.of[2]);
      return line.for_each([&](const Offsets& at) { task.move(at, index); });
    }
  }
  line.for_each(task);
}

/// Makes a source that is repeated along the line a constant. It returns false if the source is strided.
template <class T>
bool settle(Source<T>& source, const Line& line, int operand) {
  if (source.values != nullptr && line.steps.of[operand] == 0) source = {nullptr, source[line.first.of[operand]]};
  return source.values == nullptr || line.steps.of[operand] == 1;
}

/// `is_flat` says that every operand that is read has a step of 1.
template <class Each>
void run_elements(const Each& task, const Line& line, bool is_flat) {
  if (!is_flat || line.steps.of[0] != 1) return line.for_each(task);
  const Offsets first = line.first;
  for (Index i = 0, count = line.count; i < count; ++i)
    task({{first.of[0] + i, first.of[1] + i, first.of[2] + i, first.of[3] + i}});
}

template <class T>
void run_line(Compare<T> task, const Line& line) {
  const bool is_flat = settle(task.b, line, 2) && line.steps.of[1] == 1;
  run_elements(task, line, is_flat);
}

template <class T>
void run_line(Choose<T> task, const Line& line) {
  const bool is_flat = settle(task.if_true, line, 2) && settle(task.if_false, line, 3) && line.steps.of[1] == 1;
  run_elements(task, line, is_flat);
}

void run_line(const IntegerMap& task, const Line& line) {
  with_exact_formula(task.formula,
                     [&]<class Op>(Op) { line.for_each([&](const Offsets& at) { task.apply<Op>(at); }); });
}

void run_line(const LabelLossGradient& task, const Line& line) {
  if (line.steps.of[1] != 0) return line.for_each(task);
  const Labelled::Row row = task.row_at(line.first);
#pragma omp simd
  for (Index i = 0; i < line.count; ++i) task.write({{line.first.of[0] + i, 0, line.first.of[2] + i, 0}}, row);
}

/// The windows that lie within the image's width take each of their taps together.
template <int Stride>
void pool_inner_windows(const MaxPool& task, const Offsets& at, int count) {
  constexpr int most = 128;
  const Covered rows = covered_by(task.y, at.of[2]);
  const float* image = task.from + at.of[1];
  for (int done = 0; done < count; done += most) {
    const int used = std::min(most, count - done);
    const int left = covered_by(task.x, at.of[3] + done).first;
    float best[most];
    int winners[most];
    for (int i = 0; i < used; ++i) {
      best[i] = -INFINITY;
      winners[i] = (rows.first * task.x.length) + left + (i * Stride);
    }
    for (int row = rows.first; row < rows.last; ++row) {
      for (int tap = 0; tap < task.x.window; ++tap) {
        const int start = (row * task.x.length) + left + tap;
        const float* values = image + start;
#pragma omp simd
        for (int i = 0; i < used; ++i) {
          const float value = values[Index{i} * Stride];
          const bool wins = MaxPool::wins(value, best[i]);
          winners[i] = wins ? start + (i * Stride) : winners[i];
          best[i] = wins ? value : best[i];
        }
      }
    }
    std::copy_n(best, used, task.to + at.of[0] + done);
    if (task.max_indices != nullptr) std::copy_n(winners, used, task.max_indices + at.of[0] + done);
  }
}

void run_line(const MaxPool& task, const Line& line) {
  const WindowAxis& x = task.x;
  if (line.steps.of[3] != 1 || x.window == 0 || x.window > x.length || x.stride > 2) return line.for_each(task);
  const auto from = [&](Index place) {
    return Offsets{{line.first.of[0] + place, line.first.of[1], line.first.of[2], line.first.of[3] + place}};
  };
  const Index first = std::clamp<Index>(ceil_div(x.padding, x.stride) - line.first.of[3], 0, line.count);
  const Index last =
      std::clamp<Index>(((x.length + x.padding - x.window) / x.stride) + 1 - line.first.of[3], first, line.count);
  const auto inner = static_cast<int>(last - first);
  x.stride == 1 ? pool_inner_windows<1>(task, from(first), inner) : pool_inner_windows<2>(task, from(first), inner);
  for (Index place = 0; place < first; ++place) task(from(place));
  for (Index place = last; place < line.count; ++place) task(from(place));
}

template <class Each>
void run_range(const Each& task, Index begin, Index end) {
  if constexpr (std::is_base_of_v<Strided, Each>) {
    const Index length = task.loop.lengths[0];
    Line line{};
    std::ranges::copy(task.loop.strides[0], line.steps.of);
    for (Index left = length - (begin % length); begin < end; begin += line.count, left = length) {
      line.first = task.loop.locate(begin);
      line.count = std::min(left, end - begin);
      run_line(task, line);
    }
  } else {
    for (Index position = begin; position < end; ++position) task(position);
  }
}

}  // namespace

void run(Context& context, const Task& call) {
  std::visit(
      [&](const auto& task) {
        const Index grain = round_up(ceil_div(piece / 2, task.work), task.grain);
        parallel_ranges(context.threads(), task.count, grain, [&](Index begin, Index end) {
          with_simd(context.simd(), [&](auto) {
            const auto own = task;  // So that the compiler knows that no write changes it.
            run_range(own, begin, end);
          });
        });
      },
      call);
}

}  // namespace libgpu::tensor::cpu

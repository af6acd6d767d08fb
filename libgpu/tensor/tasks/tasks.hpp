// The list of all tasks.
#pragma once

#include <variant>

#include "libgpu/tensor/tasks/elements.hpp"
#include "libgpu/tensor/tasks/loss.hpp"
#include "libgpu/tensor/tasks/ordering.hpp"
#include "libgpu/tensor/tasks/random.hpp"
#include "libgpu/tensor/tasks/selection.hpp"
#include "libgpu/tensor/tasks/windows.hpp"

namespace libgpu::tensor {

using Task =
    std::variant<Convert<Index, Index>, Convert<Index, float>, Convert<Index, Flag>, Convert<float, Index>,
                 Convert<float, Flag>, Convert<Flag, Index>, Convert<Flag, float>, Convert<Flag, Flag>,
                 Convert<double, Index>, Convert<Index, double>, IntegerMap, IntegerProduct, Compare<float>,
                 Compare<Index>, Choose<float>, Choose<Index>, Choose<Flag>, Progression<float>, Progression<Index>,
                 Gather<float>, Gather<Index>, Gather<Flag>, Scatter<float>, Scatter<Index>, Scatter<Flag>, LabelLoss,
                 LabelLossGradient, CountReplay, RandomUniform, RandomNormal, Dropout, RunningSum<float>,
                 RunningSum<Index>, MaxPool, MaxPoolGradient, Resample, Unfold, Fold>;

}  // namespace libgpu::tensor

// The rules of autograd, the optimizers and recordings.
#include <cmath>

#include "tests/tensor/support.hpp"

namespace {

using namespace testing;
using TensorTraining = WithTensors;
RUN_ON_BOTH(TensorTraining);

TEST_P(TensorTraining, GradientsAddOverUsesAndPasses) {
  const Tensor x = leaf({{2}, {3, -1}});
  EXPECT_EQ(x.gradient(), nullptr);
  const Tensor loss = sum_of(made(gpu_tensor_add, made(gpu_tensor_mul, x, x), made(gpu_tensor_relu, x)));
  ASSERT_OK(gpu_tensor_backward(loss, nullptr, 1));
  EXPECT_THAT(x.gradient().values(), ElementsAre(7, -2));
  loss.backward();
  EXPECT_THAT(x.gradient().values(), ElementsAre(14, -4));
  EXPECT_THAT(message_of(gpu_tensor_backward(loss, nullptr, 0)), HasSubstr("retain the graph"));
  ASSERT_OK(gpu_tensor_zero_grad(x));
  sum_of(made(gpu_tensor_mul, x, made(gpu_tensor_detach, x))).backward();
  EXPECT_THAT(x.gradient().values(), ElementsAre(3, -1));
}

TEST_P(TensorTraining, TwoLeavesNeverShareAGradient) {
  const Tensor a = leaf({{2}, {1, 2}});
  const Tensor b = leaf({{2}, {1, 2}});
  const Tensor seed = full({2}, 1);
  ASSERT_OK(gpu_tensor_backward(made(gpu_tensor_add, a, b), seed, 0));
  ASSERT_OK(gpu_tensor_backward(a, seed, 0));
  EXPECT_THAT(a.gradient().values(), Each(2));
  EXPECT_THAT(b.gradient().values(), Each(1));
  EXPECT_THAT(seed.values(), Each(1));
}

TEST_P(TensorTraining, SlicesAddTheirGradientsWhetherTheyOverlapOrLeaveGaps) {
  const auto gradient_from = [&](const std::vector<Shape>& slices) {
    const Tensor x = leaf(reference::random({2, 5}, 1));
    Tensor total = full({}, 0);
    for (const Shape& each : slices)
      total = made(gpu_tensor_add, total, sum_of(made(gpu_tensor_slice, x, each[0], each[1], each[2], 1)));
    total.backward();
    return x.gradient().values();
  };
  EXPECT_THAT(gradient_from({{1, 3, 4}, {1, 1, 2}}), ElementsAre(0, 1, 0, 1, 0, 0, 1, 0, 1, 0));
  EXPECT_THAT(gradient_from({{1, 0, 3}, {1, 2, 4}, {1, 4, 5}}), ElementsAre(1, 1, 2, 1, 1, 1, 1, 2, 1, 1));
  EXPECT_THAT(gradient_from({{0, 0, 1}, {1, 1, 2}}), ElementsAre(1, 2, 1, 1, 1, 0, 1, 0, 0, 0));
}

TEST_P(TensorTraining, BackwardLeavesItsSeedAloneEvenIfThatIsAGradient) {
  const std::vector x{leaf({{2}, {1, 2}}), leaf({{2}, {3, 4}})};
  const Tensor seed = floats({{2}, {5, 6}});
  ASSERT_OK(gpu_tensor_backward(made(gpu_tensor_neg, made(gpu_tensor_add, x[0], x[1])), seed, 0));
  EXPECT_THAT(seed.values(), ElementsAre(5, 6));
  ASSERT_OK(gpu_tensor_backward(made(gpu_tensor_add, x[0], x[1]), x[1].gradient(), 0));
  for (const Tensor& each : x) EXPECT_THAT(each.gradient().values(), ElementsAre(-10, -12));
}

TEST_P(TensorTraining, EqualMaximaShareTheGradient) {
  const Tensor x = leaf({{3}, {5, 1, 5}});
  made(gpu_tensor_max, x, 0, nullptr, 0).backward();
  EXPECT_THAT(x.gradient().values(), ElementsAre(0.5, 0, 0.5));
}

TEST_P(TensorTraining, ChangingANeededValueIsAnErrorAndNoGradient) {
  const Tensor x = leaf({{2}, {1, 2}});
  const Tensor factor = full({2}, 3);
  const Tensor loss = sum_of(made(gpu_tensor_add, made(gpu_tensor_mul, x, factor), x));
  ASSERT_OK(gpu_tensor_fill(made(gpu_tensor_slice, factor, 0, 0, 1, 1), 0));
  EXPECT_THAT(message_of(gpu_tensor_backward(loss, nullptr, 0)),
              HasSubstr("gradient of mul needs a tensor of shape [2]"));
  const Tensor power = made(gpu_tensor_exp, x);
  ASSERT_OK(gpu_tensor_add_in_place(power, factor));
  EXPECT_THAT(message_of(gpu_tensor_backward(sum_of(power), nullptr, 0)), HasSubstr("changed in place"));
  EXPECT_THAT(message_of(gpu_tensor_add_in_place(x, factor)), HasSubstr("only with gradients off"));
  EXPECT_THAT(message_of(gpu_tensor_backward(x, nullptr, 0)), HasSubstr("needs a gradient of that shape"));
  EXPECT_EQ(x.gradient(), nullptr);
}

TEST_P(TensorTraining, WithGradientsOffNothingIsKeptAndLeavesChange) {
  const Tensor x = leaf({{2}, {1, 2}});
  int32_t before = 0;
  ASSERT_OK(gpu_context_set_grad_enabled(context_, 0, &before));
  const Tensor loss = sum_of(x);
  ASSERT_OK(gpu_tensor_mul_in_place(x, x));
  ASSERT_OK(gpu_context_set_grad_enabled(context_, before, nullptr));
  EXPECT_THAT(message_of(gpu_tensor_backward(loss, nullptr, 0)), HasSubstr("gradients were off"));
  EXPECT_THAT(x.values(), ElementsAre(1, 4));
  EXPECT_EQ(sum_of(x).info().requires_grad, 1);
}

TEST_P(TensorTraining, ALeafThatIsFrozenAndThawedKeepsItsPlace) {
  const Tensor x = leaf({{}, {1}});
  const Tensor y = made(gpu_tensor_mul_scalar, x, 3.0F);
  for (const int required : {0, 1}) {
    ASSERT_OK(gpu_tensor_set_requires_grad(x, required));
    y.backward();
  }
  EXPECT_THAT(x.gradient().values(), ElementsAre(3));
}

TEST_P(TensorTraining, GradientsFollowAWriteToAViewOfAStridedTensor) {
  const Tensor x = leaf({{2}, {1, 2}});
  const Tensor base = made(gpu_tensor_detach, made(gpu_tensor_transpose, full({2, 3}, 5), 0, 1));
  ASSERT_OK(gpu_tensor_mul_in_place(made(gpu_tensor_slice, base, 0, 1, 2, 1), x));
  ASSERT_OK(gpu_tensor_backward(base, floats({{3, 2}, {1, 2, 3, 4, 5, 6}}), 0));
  EXPECT_THAT(x.gradient().values(), ElementsAre(15, 20));
}

TEST_P(TensorTraining, ARecordingNeitherSkipsNorInventsAnUpdate) {
  const Tensor w = leaf({{}, {1}});
  const Optimizer sgd = optimizer_for({w}, options_of(GPU_OPTIMIZER_ALGORITHM_SGD, 0.5));
  const auto step = [&] { must(gpu_optimizer_step(sgd.get())); };
  const auto differentiate = [&] {
    must(gpu_optimizer_zero_grad(sgd.get()));
    w.backward();
  };
  EXPECT_THAT([&] { record(context_, [&] { step(), differentiate(); }); }, FailsWith("record backward first"));
  const Recording recording = record(context_, differentiate);
  ASSERT_OK(gpu_optimizer_zero_grad(sgd.get()));
  EXPECT_EQ(w.gradient(), nullptr);
  ASSERT_OK(gpu_recording_replay(recording.get()));
  step();
  ASSERT_OK(gpu_optimizer_zero_grad(sgd.get()));
  step();
  EXPECT_THAT(w.values(), ElementsAre(DoubleNear(0.95, 1e-6)));
}

TEST_P(TensorTraining, ARecordedZeroingHoldsWhateverFollowsIt) {
  const Tensor used = leaf({{2}, {1, 2}});
  const Tensor unused = leaf({{2}, {3, 4}});
  const Optimizer sgd = optimizer_for({used, unused}, options_of(GPU_OPTIMIZER_ALGORITHM_SGD));
  const auto differentiate = [](const Tensor& x) { sum_of(made(gpu_tensor_mul, x, x)).backward(); };
  const Recording recording = record(context_, [&] {
    must(gpu_optimizer_zero_grad(sgd.get()));
    differentiate(used);
    differentiate(used);
  });
  const Recording adding = record(context_, [&] { differentiate(used), differentiate(unused); });
  for (int round = 0; round < 2; ++round) {
    ASSERT_OK(gpu_recording_replay(recording.get()));
    EXPECT_THAT(used.gradient().values(), ElementsAre(4, 8));
    EXPECT_EQ(unused.gradient(), nullptr);
    ASSERT_OK(gpu_recording_replay(adding.get()));
    EXPECT_THAT(used.gradient().values(), ElementsAre(6, 12));
    EXPECT_THAT(unused.gradient().values(), ElementsAre(6, 8));
    if (round == 0) must(gpu_optimizer_zero_grad(sgd.get()));
  }
}

TEST_P(TensorTraining, AGradientThatWasTakenBeforeARecordingFollowsItsReplays) {
  const Tensor x = leaf({{2}, {1, 2}});
  const Optimizer sgd = optimizer_for({x}, options_of(GPU_OPTIMIZER_ALGORITHM_SGD));
  const Tensor factor = full({2}, 3);
  const auto differentiate = [&] {
    must(gpu_optimizer_zero_grad(sgd.get()));
    sum_of(made(gpu_tensor_mul, x, factor)).backward();
  };
  differentiate();
  const Tensor gradient = x.gradient();
  const Recording recording = record(context_, differentiate);
  ASSERT_OK(gpu_tensor_fill(factor, 5));
  ASSERT_OK(gpu_recording_replay(recording.get()));
  EXPECT_THAT(gradient.values(), ElementsAre(5, 5));
}

TEST_P(TensorTraining, AVeryLongChainOverflowsNoStack) {
  const Tensor x = leaf({{}, {1}});
  const Tensor one = full({}, 1);
  Tensor y = x;
  for (int i = 0; i < 300'000; ++i) y = i % 10 == 0 ? made(gpu_tensor_mul, y, one) : reshaped(y, {});
  ASSERT_OK(gpu_tensor_backward(y, nullptr, 1));
  EXPECT_THAT(x.gradient().values(), ElementsAre(1));
}

TEST_P(TensorTraining, OptimizersFollowTheirFormulas) {
  for (const gpu_optimizer_options& o :
       {options_of(GPU_OPTIMIZER_ALGORITHM_SGD), options_of(GPU_OPTIMIZER_ALGORITHM_SGD, 0.9, 0.1),
        options_of(GPU_OPTIMIZER_ALGORITHM_ADAM, 0, 0.1), options_of(GPU_OPTIMIZER_ALGORITHM_ADAM, 0, 0.1, 1)}) {
    const Array start = reference::random({300}, 1);
    std::vector<Tensor> parameters(35);
    for (Tensor& parameter : parameters) parameter = leaf(start);
    const Optimizer optimizer = optimizer_for({parameters.begin(), parameters.end()}, o);
    constexpr int steps = 5;
    for (int step = 0; step < steps; ++step) {
      ASSERT_OK(gpu_optimizer_zero_grad(optimizer.get()));
      for (std::size_t i = 1; i < parameters.size(); ++i) sum_of(made(gpu_tensor_exp, parameters[i])).backward();
      ASSERT_OK(gpu_optimizer_step(optimizer.get()));
    }
    const Array expected = reference::map(start, [&](double x) {
      double mean = 0;
      double square = 0;
      for (int step = 1; step <= steps; ++step) {
        const double g = std::exp(x) + (o.decoupled_weight_decay != 0 ? 0 : o.weight_decay * x);
        x -= o.decoupled_weight_decay * o.learning_rate * o.weight_decay * x;
        const bool adam = o.algorithm == GPU_OPTIMIZER_ALGORITHM_ADAM;
        mean = adam ? (o.beta1 * mean) + ((1 - o.beta1) * g) : (o.momentum * mean) + g;
        square = (o.beta2 * square) + ((1 - o.beta2) * g * g);
        x -= o.learning_rate * (adam ? mean / (1 - std::pow(o.beta1, step)) /
                                           (std::sqrt(square / (1 - std::pow(o.beta2, step))) + o.epsilon)
                                     : mean);
      }
      return x;
    });
    EXPECT_TRUE(is_close(parameters[0].read(), start, 0));
    EXPECT_TRUE(is_close(parameters[1].read(), expected));
    EXPECT_TRUE(is_close(parameters.back().read(), expected));
  }
}

TEST_P(TensorTraining, AReplayedStepEqualsAnEagerOneAndMemoryStaysFlat) {
  std::vector<Array> results;
  for (const bool replayed : {false, true}) {
    const Tensor filters = leaf(reference::random({8, 1, 3, 3}, 1, -0.3, 0.3));
    const Tensor weights = leaf(reference::random({8 * 8 * 8, 5}, 2, -0.05, 0.05));
    const Tensor images = full({16, 1, 16, 16}, 0);
    const Tensor labels = integers({{16}, std::vector<double>(16)});
    const Optimizer adam = optimizer_for({filters, weights}, options_of(GPU_OPTIMIZER_ALGORITHM_ADAM));
    Tensor loss;
    const auto step = [&] {
      const Tensor features = made(gpu_tensor_relu, made(gpu_tensor_conv2d, images, filters, nullptr, 1, 1, 1, 1));
      const Tensor pooled = reshaped(made(gpu_tensor_max_pool2d, features, 2, 2, 2, 2, 0, 0), {16, -1});
      loss = made(gpu_tensor_cross_entropy, made(gpu_tensor_matmul, pooled, weights), labels);
      must(gpu_optimizer_zero_grad(adam.get()));
      loss.backward();
      must(gpu_optimizer_step(adam.get()));
    };
    Recording recording;
    Index memory = 0;
    for (int i = 0; i < 6; ++i) {
      must(gpu_tensor_assign(images, floats(reference::random({16, 1, 16, 16}, i))));
      must(gpu_tensor_fill(labels, i % 5));
      must(gpu_optimizer_set_learning_rate(adam.get(), 0.01 / (1 + i)));
      if (!replayed) step();
      if (replayed && i > 0) must(gpu_recording_replay(recording.get()));
      if (replayed && i == 0) recording = record(context_, step);
      if (i == 2) memory = usage().memory_in_use;
    }
    EXPECT_EQ(usage().memory_in_use, memory);
    for (const Tensor& tensor : {filters, weights, loss}) results.push_back(tensor.read());
  }
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(is_close(results[3 + i], results[i]));
  EXPECT_LE(usage().memory_in_use, 16 << 10);
}

TEST_P(TensorTraining, AReplayKeepsItsWorkspaceAndWorksForEveryKindOfProduct) {
  for (const Index side : {40, 700, 1024}) {
    const Tensor x = full({side, side}, 1);
    Tensor total;
    const Recording recording =
        record(context_, [&] { total = made(gpu_tensor_mean, made(gpu_tensor_matmul, x, x), 0, nullptr, 0); });
    ASSERT_OK(gpu_context_trim(context_));
    const Tensor bystander = full({2, side, side}, 7);
    ASSERT_OK(gpu_tensor_fill(x, 2));
    ASSERT_OK(gpu_recording_replay(recording.get()));
    EXPECT_THAT(total.values(), ElementsAre(DoubleNear(4.0 * static_cast<double>(side), 0.01)));
    EXPECT_THAT(made(gpu_tensor_mean, bystander, 0, nullptr, 0).values(), ElementsAre(7));
  }
}

TEST_P(TensorTraining, AReplayReportsAnIndexOutOfRangeAndGoesOnWorking) {
  const Tensor index = integers({{1}, {0}});
  Tensor picked;
  const Recording recording =
      record(context_, [&] { picked = made(gpu_tensor_select, floats({{2}, {5, 6}}), 0, index); });
  ASSERT_OK(gpu_tensor_fill(index, 2));
  const gpu_status status = gpu_recording_replay(recording.get());
  EXPECT_THAT(message_of(status == GPU_OK ? gpu_context_synchronize(context_) : status), HasSubstr("index 2"));
  ASSERT_OK(gpu_tensor_fill(index, 1));
  ASSERT_OK(gpu_recording_replay(recording.get()));
  EXPECT_THAT(picked.values(), ElementsAre(6));
  gpu_recording* none = nullptr;
  EXPECT_THAT(message_of(gpu_recording_end(context_, &none)), HasSubstr("not recording"));
}

}  // namespace

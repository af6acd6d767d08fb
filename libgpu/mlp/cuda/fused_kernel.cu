// A persistent kernel that runs many training steps in one launch. Each cluster of two blocks owns sixteen hidden
// units. Each block keeps the weights of half the inputs, and their optimizer state, in registers, and the two exchange
// their partial sums through distributed shared memory.
//
// Only the logits are summed across the grid. Each pair adds its share atomically in fixed point, so the order of
// arrival does not change the result. The total's low bits count the shares, so polling it replaces a grid barrier.
// Totals are never reset: a reader subtracts the value that it last saw. Two sets of totals alternate between steps,
// which is safe because no pair can get two steps ahead of another.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/mlp/cuda/fused_kernel.hpp"
#include "libgpu/mlp/cuda/fused_total.cuh"
#include "libgpu/mlp/cuda/parts.cuh"
#include "libgpu/mlp/loss.hpp"

namespace libgpu::mlp::fused {
namespace {

using cuda::warp_size, cuda::whole_warp, tensor::UpdateForm;

constexpr int threads = 512;
constexpr int warps = threads / warp_size;
/// Samples that go through the forward product together. A warp finishes two of them, with a lane for each unit.
constexpr int group_size = threads / pair_units;
/// A tile is 16 by 8 weights, of which each lane holds four. Warps take the first layer's tiles in turn.
constexpr int own_tiles = 5;
/// The second layer is two rows of three tiles: two of units, and one for the bias, which is real in the first pair
/// alone. They take the last place of the last warps, in both blocks alike.
constexpr int output_tiles = 6;
constexpr int most_shared_bytes = 227 * 1024;
static_assert(most_inputs + 1 == 2 * 8 * ((warps * own_tiles) - output_tiles) && most_pairs <= Total::most_shares);

/// Each row's pitch is an odd multiple of 8 floats, which avoids bank conflicts between the rows of an operand.
struct alignas(16) Shared {
  float shares[warps][warps][40];  ///< Each warp's part of the sums that each warp finishes.
  float inbox[2][threads];         ///< The partial sums that the pair's other block has sent.
  float output[most_classes][20];
  float hidden[most_batch][24];
  float hidden_errors[most_batch][24];
  float errors[most_batch][40];
  cuda::Barrier arrived[2];
};

/// After Shared come the totals as they were last read, and up to three batches of inputs.
struct Layout {
  Layout(const Sizes& sizes, int wanted_buffers)
      : tiles(static_cast<int>(ceil_div(sizes.inputs + 1, 16))),
        pitch(8 * (tiles | 1)),
        rows(static_cast<int>(round_up(sizes.batch, group_size))),
        buffers(wanted_buffers),
        totals(2 * rows * sizes.classes),
        floats((2 * totals) + (buffers * rows * pitch)) {}

  [[nodiscard]] int bytes() const { return static_cast<int>(sizeof(Shared) + (floats * sizeof(float))); }

  int tiles;  ///< The first layer's tiles in one block.
  int pitch;
  int rows;
  int buffers;
  int totals;
  int floats;
};

/// A Row of loss.hpp in registers. Half a warp shares it, and each lane holds two outputs, or -INFINITY past the last.
struct RegisterRow {
  float outputs[2] = {-INFINITY, -INFINITY};
  float terms[2];  ///< Set by sum().

  [[nodiscard]] __device__ float max() const { return cuda::max_lanes(fmaxf(outputs[0], outputs[1]), pair_units); }
  __device__ float sum(const auto& f) {
    terms[0] = f(outputs[0]);
    terms[1] = f(outputs[1]);
    return cuda::sum_lanes(terms[0] + terms[1], pair_units);
  }
  [[nodiscard]] __device__ float term(int i, const auto& /*f*/) const { return terms[i]; }
  __device__ static float divide(float a, float b) { return __fdividef(a, b); }
};

/// The state and work of one thread. `row_` and `pair_` are the row and the pair of columns that the mma instruction
/// assigns to its lane.
template <UpdateForm Form>
class Trainer {
 public:
  __device__ Trainer(const Job& job, const Layout& layout, Shared& shared)
      : job_(job),
        layout_(layout),
        shared_(shared),
        last_totals_(reinterpret_cast<std::uint64_t*>(&shared + 1)),
        batches_(reinterpret_cast<float*>(last_totals_ + layout.totals)) {}

  __device__ void run() {
    start();
    const int batch = job_.sizes.batch;
    const int ahead = max(layout_.buffers - 1, 1);
    for (int i = 0; i < ahead; ++i) fetch(i, row_to_fetch(Index{i} * batch));
    int buffer = 0;
    for (int step = 0, left = job_.count; left > 0; ++step, left -= batch) {
      const int first = job_.count - left;
      const int samples = min(batch, left);
      const int next_row = row_to_fetch(Index{first} + (ahead * batch));
      const int own_label = lane_sample() < samples ? job_.picks[first + lane_sample()].label : 0;
      const tensor::StepCount count = Form == UpdateForm::adam ? job_.counts[step] : tensor::StepCount{};
      const float* inputs = batches_ + (buffer * layout_.rows * layout_.pitch);
      if (ahead == 1 || step == 0) finish_fetch_and_sync();

      for (int group = 0; group < samples; group += group_size) {
        if (group > 0) __syncthreads();
        multiply_forward(inputs + (group * layout_.pitch));
        __syncthreads();
        send_logits(group + own_sample(), samples, step % 2);
      }
      Total::let_shares_arrive();
      for (int group = 0; group < samples; group += group_size) {
        const int label = __shfl_sync(whole_warp, own_label, (group / group_size * 2) + (lane_ / pair_units));
        receive_logits(group + own_sample(), samples, step % 2, label, job_.losses + first);
      }
      // The next inputs are fetched during the update. Fetching them earlier would delay the exchange of logits.
      finish_fetch_and_sync();
      if (layout_.buffers > 1) fetch(buffer == 0 ? layout_.buffers - 1 : buffer - 1, next_row);
      update(job_.rule.stepper(job_.rate, count), inputs, samples);
      if (layout_.buffers == 1) {
        __syncthreads();
        fetch(0, next_row);
      }
      buffer = buffer + 1 == layout_.buffers ? 0 : buffer + 1;
    }
    for_each_weight([&](int slot, Index at) {
      if (rank_ == 1 && is_output(slot / 4)) return;
      job_.weights[at] = weights_[slot];
      if (Form != UpdateForm::plain) job_.first[at] = first_[slot];
      if (Form == UpdateForm::adam) job_.second[at] = second_[slot];
    });
    cuda::cluster_sync();  // The other block may still be waiting for this one's last message.
  }

 private:
  static constexpr int slots = 4 * own_tiles;

  [[nodiscard]] __device__ bool has_tile(int i) const { return warp_ + (i * warps) < layout_.tiles; }
  [[nodiscard]] __device__ bool is_output(int i) const {
    return i == own_tiles - 1 && first_class() < job_.sizes.classes;
  }
  [[nodiscard]] __device__ int first_class() const { return (warps - 1 - warp_) / 3 * 16; }
  [[nodiscard]] __device__ int first_output_column() const { return (warps - 1 - warp_) % 3 * 8; }
  [[nodiscard]] __device__ int own_sample() const { return (2 * warp_) + (lane_ / pair_units); }
  /// The first four lanes look up what the warp needs to know of its samples in both groups.
  [[nodiscard]] __device__ int lane_sample() const { return (lane_ / 2 * group_size) + (2 * warp_) + (lane_ % 2); }
  [[nodiscard]] __device__ int first_input() const { return rank_ * 8 * layout_.tiles; }

  /// Calls visit(slot, its place among all weights). What lies past the last unit or class is zero, and stays so.
  template <class Visit>
  __device__ void for_each_weight(const Visit& visit) const {
    const int first_unit = static_cast<int>(blockIdx.x) / 2 * pair_units;
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      const int row = row_ + (slot / 2 % 2 * 8);
      const int column = (2 * pair_) + (slot % 2);
      if (has_tile(slot / 4) && first_unit + row < job_.sizes.hidden) {
        visit(slot,
              ((first_unit + row) * job_.input_stride) + first_input() + (8 * (warp_ + (slot / 4 * warps))) + column);
      } else if (is_output(slot / 4) && first_class() + row < job_.sizes.classes) {
        const int unit = first_output_column() + column;
        const Index start = job_.output_offset + ((first_class() + row) * job_.output_stride);
        if (unit < pair_units && first_unit + unit < job_.sizes.hidden) visit(slot, start + first_unit + unit);
        if (unit == pair_units && first_unit == 0) visit(slot, start + job_.sizes.hidden);
      }
    }
  }

  __device__ void start() {
    for_each_weight([&](int slot, Index at) {
      weights_[slot] = job_.weights[at];
      if (Form != UpdateForm::plain) first_[slot] = job_.first[at];
      if (Form == UpdateForm::adam) second_[slot] = job_.second[at];
    });
    // Rows that a short batch leaves unused are multiplied by zero, so they must be finite.
    auto* all = reinterpret_cast<float*>(&shared_);
    for (int i = thread_; i < static_cast<int>(sizeof(Shared) / sizeof(float)) + layout_.floats; i += threads)
      all[i] = 0;
    __syncthreads();
    publish_output();
    if (thread_ < most_batch && blockIdx.x < 2) shared_.hidden[thread_][pair_units] = 1;
    if (thread_ < 2) shared_.arrived[thread_].init(1);
    cuda::cluster_sync();
  }

  __device__ void publish_output() const {
    const int column = first_output_column() + (2 * pair_);
    if (!is_output(own_tiles - 1) || column > pair_units) return;
#pragma unroll
    for (int i = 0; i < 4; ++i)
      shared_.output[first_class() + row_ + (i / 2 * 8)][column + (i % 2)] = weights_[slots - 4 + i];
  }

  [[nodiscard]] __device__ int row_to_fetch(Index first) const {
    return lane_sample() < lesser_of(job_.count - first, job_.sizes.batch) ? job_.picks[first + lane_sample()].row : -1;
  }

  /// Starts prefetching a batch, with half a warp for each sample. A burst of copies would stall the warp, so the
  /// copies of the last group are started one by one from within the products.
  __device__ void fetch(int buffer, int lane_row) {
    for (int group = 0; group < layout_.rows; group += group_size) {
      start_all_copies();
      const int row = __shfl_sync(whole_warp, lane_row, (group / group_size * 2) + (lane_ / pair_units));
      copy_from_ = job_.inputs + (row * job_.input_stride) + first_input();
      copy_to_ = batches_ + (((buffer * layout_.rows) + group + own_sample()) * layout_.pitch);
      copied_ = row < 0 ? layout_.pitch : 4 * (lane_ % pair_units);
    }
  }

  __device__ bool start_a_copy() {
    if (copied_ >= 8 * layout_.tiles) return false;
    cuda::copy_async(copy_to_ + copied_, copy_from_ + copied_);
    copied_ += 4 * pair_units;
    return true;
  }

  __device__ void start_all_copies() {
    while (start_a_copy()) {
    }
  }

  __device__ void finish_fetch_and_sync() {
    start_all_copies();
    cuda::wait_for_copies();
    __syncthreads();
  }

  /// The first layer's product over this warp's inputs, for one group of samples. The lanes hold columns 2t and 2t + 1
  /// as k = t and t + 4.
  __device__ void multiply_forward(const float* inputs) {
    const float* own = inputs + (row_ * layout_.pitch) + (8 * warp_) + (2 * pair_);
    float sums[group_size / 8][4] = {};
#pragma unroll
    for (int i = 0; i < own_tiles; ++i) {
      if (!has_tile(i)) break;
      start_a_copy();
      const Parts weights({weights_[4 * i], weights_[(4 * i) + 2], weights_[(4 * i) + 1], weights_[(4 * i) + 3]});
#pragma unroll
      for (int j = 0; j < group_size / 8; ++j) {
        const float2 x = *reinterpret_cast<const float2*>(own + (8 * j * layout_.pitch) + (8 * warps * i));
        weights.multiply_add(x.x, x.y, sums[j]);
      }
    }
#pragma unroll
    for (int j = 0; j < group_size / 8; ++j) {
      *reinterpret_cast<float4*>(&shared_.shares[warp_][(4 * j) + pair_][4 * row_]) = {sums[j][0], sums[j][1],
                                                                                       sums[j][2], sums[j][3]};
    }
  }

  /// Each sample's totals have cache lines of their own, so its atomic additions never wait for another sample's.
  [[nodiscard]] __device__ std::uint64_t* totals_of(int set, int sample) const {
    return job_.totals + (((set * most_batch) + sample) * most_classes);
  }

  /// Completes one hidden unit's activation for one sample. Each lane then takes a class and adds this pair's share of
  /// its logit to the total; the two blocks do that for alternate warps.
  __device__ void send_logits(int sample, int samples, int set) {
    const int unit = lane_ % pair_units;
    float sums[4] = {};
#pragma unroll
    for (int warp = 0; warp < warps; ++warp)
      sums[warp % 4] += shared_.shares[warp][warp_][(unit % 8 * 4) + (unit / 8 * 2) + (sample % 2)];
    float sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    cuda::Barrier& arrived = shared_.arrived[mail_.slot];
    cuda::store_in_block(rank_ ^ 1, &shared_.inbox[mail_.slot][thread_], sum, arrived);
    if (thread_ == 0) arrived.arrive_expecting(sizeof shared_.inbox[0]);
    arrived.wait(mail_.lap);
    sum += shared_.inbox[mail_.slot][thread_];
    mail_.advance(2);
    shared_.hidden[sample][unit] = sum <= 0 ? 0 : sum;
    __syncwarp();

    for (int c = unit; c < job_.sizes.classes && sample < samples && warp_ % 2 == rank_; c += pair_units) {
      float logits[4] = {shared_.output[c][pair_units]};
#pragma unroll
      for (int i = 0; i < pair_units / 4; ++i) {
        const float4 h = reinterpret_cast<const float4*>(shared_.hidden[sample])[i];
        const float4 w = reinterpret_cast<const float4*>(shared_.output[c])[i];
        logits[i] = fmaf(h.x, w.x, fmaf(h.y, w.y, fmaf(h.z, w.z, fmaf(h.w, w.w, logits[i]))));
      }
      Total::add(totals_of(set, sample) + c, (logits[0] + logits[1]) + (logits[2] + logits[3]));
    }
  }

  /// Waits for the logits and computes the loss's gradient, which every block does for itself, with a lane for each
  /// class. It then backpropagates to the hidden units, with a lane for each unit.
  __device__ void receive_logits(int sample, int samples, int set, int label, float* losses) const {
    const int classes = job_.sizes.classes;
    const int lane = lane_ % pair_units;
    RegisterRow logits;
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const int c = lane + (i * pair_units);
      if (c >= classes || sample >= samples) continue;
      logits.outputs[i] = Total::await(totals_of(set, sample) + c, gridDim.x / 2,
                                       last_totals_[(((set * layout_.rows) + sample) * classes) + c]);
    }
    const CrossEntropy loss(logits);
    const float share = __fdividef(1, static_cast<float>(samples));
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const int c = lane + (i * pair_units);
      shared_.errors[sample][c] = sample < samples ? loss.gradient(i, c == label ? 1.0F : 0.0F) * share : 0;
    }
    __syncwarp();

    float sums[2] = {};
    for (int first = 0; first < classes; first += pair_units) {
#pragma unroll
      for (int c = 0; c < pair_units; ++c)
        sums[c % 2] = fmaf(shared_.errors[sample][first + c], shared_.output[first + c][lane], sums[c % 2]);
    }
    shared_.hidden_errors[sample][lane] = shared_.hidden[sample][lane] <= 0 ? 0 : sums[0] + sums[1];
    if (blockIdx.x == gridDim.x - 1 && sample < samples && lane == label % pair_units) {
      losses[sample] = loss.value(label < pair_units ? logits.outputs[0] : logits.outputs[1]);
    }
  }

  /// The errors of 16 units or classes in eight samples.
  template <int Pitch>
  [[nodiscard]] __device__ Parts errors_of(const float (&errors)[most_batch][Pitch], int sample, int first) const {
    const float* own = &errors[sample + pair_][first + row_];
    return Parts({own[0], own[8], own[4 * Pitch], own[(4 * Pitch) + 8]});
  }

  __device__ void update(const tensor::Stepper& stepper, const float* inputs, int samples) {
    float gradients[own_tiles][4] = {};
    const float* own = inputs + (pair_ * layout_.pitch) + (8 * warp_) + row_;
#pragma unroll 2
    for (int sample = 0; sample < samples; sample += 8, own += 8 * layout_.pitch) {
      start_a_copy();
      float x[own_tiles][2];
#pragma unroll
      for (int i = 0; i < 2 * own_tiles; ++i)
        x[i / 2][i % 2] = has_tile(i / 2) ? own[(i % 2 * 4 * layout_.pitch) + (i / 2 * 8 * warps)] : 0;
      const Parts errors = errors_of(shared_.hidden_errors, sample, 0);
#pragma unroll
      for (int i = 0; i < own_tiles; ++i) {
        if (has_tile(i)) errors.multiply_add(x[i][0], x[i][1], gradients[i]);
      }
      if (!is_output(own_tiles - 1)) continue;
      const int unit = first_output_column() + row_;
      errors_of(shared_.errors, sample, first_class())
          .multiply_add(shared_.hidden[sample + pair_][unit], shared_.hidden[sample + pair_ + 4][unit],
                        gradients[own_tiles - 1]);
    }
#pragma unroll
    for (int i = 0; i < own_tiles; ++i) {
      if (!has_tile(i) && !is_output(i)) continue;
#pragma unroll
      for (int j = 0; j < 4; ++j) stepper.apply<Form>(weights_, gradients[i][j], first_, second_, (4 * i) + j);
    }
    publish_output();
  }

  const Job& job_;
  const Layout& layout_;
  Shared& shared_;
  std::uint64_t* last_totals_;
  float* batches_;
  int rank_ = static_cast<int>(blockIdx.x) % 2;
  int thread_ = static_cast<int>(threadIdx.x);
  int warp_ = __shfl_sync(whole_warp, thread_ / warp_size, 0);
  int lane_ = thread_ % warp_size;
  int row_ = lane_ / 4;
  int pair_ = lane_ % 4;
  cuda::RingCursor mail_;
  const float* copy_from_ = job_.inputs;
  float* copy_to_ = batches_;
  int copied_ = layout_.pitch;  ///< Where in the row this lane's next copy is.
  float weights_[slots] = {};
  float first_[slots] = {};
  float second_[slots] = {};
};

template <UpdateForm Form>
__global__ void __launch_bounds__(threads, 1)
    kernel(const __grid_constant__ Job job, const __grid_constant__ Layout layout) {
  extern __shared__ Shared shared[];
  Trainer<Form>(job, layout, shared[0]).run();
}

}  // namespace

bool fits(const Sizes& sizes) { return Layout(sizes, 1).bytes() <= most_shared_bytes; }

void launch(const Job& job, cudaStream_t stream) {
  Layout layout(job.sizes, 3);
  while (layout.bytes() > most_shared_bytes) layout = Layout(job.sizes, layout.buffers - 1);
  // A cooperative launch starts all blocks together or not at all, so none waits for one that cannot run.
  cudaLaunchAttribute attributes[2] = {};
  attributes[0].id = cudaLaunchAttributeCooperative;
  attributes[0].val.cooperative = 1;
  attributes[1].id = cudaLaunchAttributeClusterDimension;
  attributes[1].val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{dim3(2 * ceil_div(job.sizes.hidden, pair_units)),
                                  threads,
                                  static_cast<std::size_t>(layout.bytes()),
                                  stream,
                                  attributes,
                                  2};
  tensor::with_form(job.form, [&](auto form) {
    cuda::check(cudaFuncSetAttribute(kernel<form>, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared_bytes),
                "reserving shared memory");
    cuda::check(cudaLaunchKernelEx(&config, kernel<form>, job, layout), "training");
  });
}

}  // namespace libgpu::mlp::fused

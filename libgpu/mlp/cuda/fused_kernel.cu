// Each block keeps eight hidden units, with their weights and the optimizer's values in registers, for a whole launch.
// Only logits cross between blocks: each block mails its share of a sample's logits to the block that judges that
// sample, which mails their gradient to all. A word of mail carries its step's number, so there is no grid barrier, and
// a box is never overwritten early, since each side writes only after it has read all that the other sent.
//
// The two large products run on tensor cores at float32's accuracy. Every value is cut into two TF32 parts; the parts
// of the eight units' values fill the 16 rows of one operand, and each part of the inputs has a product of its own.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/mlp/cuda/fused_kernel.hpp"

namespace libgpu::mlp::fused {
namespace {

using cuda::warp_size, cuda::whole_warp, tensor::UpdateForm;

constexpr int threads = 512;
constexpr int warps = threads / warp_size;
/// A tile is eight inputs. Warps take them in turn.
constexpr int own_tiles = 9;
/// Samples that go through the products together.
constexpr int group_size = 32;
constexpr int group_threads = group_size * block_units;
/// A row of the second layer has the block's units, and then the bias, which is real in block 0 alone.
constexpr int output_columns = block_units + 1;
constexpr int own_classes = most_classes / block_units;
constexpr int most_shared_bytes = 227 * 1024;
static_assert(most_inputs + 1 == 8 * warps * own_tiles && most_batch * block_units == threads);

struct alignas(16) Shared {
  float shares[warps][group_threads];  ///< Each warp's part of the hidden units' sums.
  float output[most_classes][12];
  float hidden[most_batch][output_columns];
  float hidden_errors[most_batch][block_units];
  float logits[warps][warp_size];
  cuda::Barrier arrived[2];
};

/// After Shared come one or two batches of inputs, and the logits' gradients.
struct Layout {
  Layout(const Sizes& sizes, int wanted_buffers)
      : tiles(static_cast<int>(ceil_div(sizes.inputs + 1, 8))),
        pitch(8 * (tiles | 1)),
        rows(static_cast<int>(round_up(sizes.batch, group_size))),
        buffers(wanted_buffers),
        box(sizes.classes <= 16 ? 16 : 32),
        floats(rows * ((buffers * pitch) + sizes.classes)) {}

  [[nodiscard]] int bytes() const { return static_cast<int>(sizeof(Shared) + (floats * sizeof(float))); }

  int tiles;
  int pitch;  ///< An odd number of tiles, which puts the rows of an operand in different banks.
  int rows;
  int buffers;
  int box;  ///< Words of mail for one sample's classes.
  int floats;
};

__device__ void post(std::uint64_t* box, float value, unsigned tag) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(box),
               "l"((std::uint64_t{tag} << 32) | __float_as_uint(value))
               : "memory");
}

/// Waits for the first `count` of some words that lie `step` apart. The others count as zero.
template <int Most>
__device__ void collect(float (&values)[Most], const std::uint64_t* box, int step, int count, unsigned tag) {
  cuda::spin_until([&] {
    std::uint64_t words[Most];
#pragma unroll
    for (int i = 0; i < Most; ++i) {
      words[i] = std::uint64_t{tag} << 32;
      if (i < count)
        asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(words[i]) : "l"(box + (i * step)) : "memory");
    }
    bool all = true;
#pragma unroll
    for (int i = 0; i < Most; ++i) {
      values[i] = __uint_as_float(static_cast<unsigned>(words[i]));
      all = all && words[i] >> 32 == tag;
    }
    return all;
  });
}

/// Two values of one unit, as the high and low rows of a 16 by 8 operand.
struct Parts {
  Parts() = default;
  __device__ Parts(float first, float second) {
    const auto rounded = [](float value) { return (__float_as_uint(value) + 0x1000U) & 0xffffe000U; };
    words[0] = rounded(first);
    words[1] = __float_as_uint(first - __uint_as_float(words[0]));
    words[2] = rounded(second);
    words[3] = __float_as_uint(second - __uint_as_float(words[2]));
  }
  unsigned words[4];
};

/// Two sums of one unit.
struct Sums {
  __device__ void add(const Parts& a, float first, float second) {
    const auto cut = [](float value) { return __uint_as_float(__float_as_uint(value) & 0xffffe000U); };
    multiply(high, a, cut(first), cut(second));
    multiply(low, a, first - cut(first), second - cut(second));
  }
  [[nodiscard]] __device__ float total(int i) const { return high[i] + (high[i + 2] + (low[i] + low[i + 2])); }

  __device__ static void multiply(float (&d)[4], const Parts& a, float first, float second) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
        "%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "r"(__float_as_uint(first)),
          "r"(__float_as_uint(second)));
  }

  float high[4] = {};
  float low[4] = {};
};

/// One thread's part. In a warp, `unit` and `pair` are the row and the pair of columns that tensor cores give a lane.
template <UpdateForm Form>
class Trainer {
 public:
  __device__ Trainer(const Job& job, const Layout& layout, Shared& shared)
      : job_(job),
        layout_(layout),
        shared_(shared),
        batches_(reinterpret_cast<float*>(&shared + 1)),
        errors_(batches_ + (layout.buffers * layout.rows * layout.pitch)) {}

  __device__ void run() {
    start();
    const int batch = job_.sizes.batch;
    cuda::RingCursor buffer;
    for (int step = 0, left = job_.count; left > 0; ++step, left -= batch) {
      const Pick* picks = job_.picks + (job_.count - left);
      const int samples = min(batch, left);
      const int label = block_ < samples ? picks[block_].label : 0;
      const int next_row = row_to_fetch(picks + batch, left - batch);
      const tensor::Stepper stepper =
          job_.rule.stepper(job_.rate, Form == UpdateForm::adam ? job_.counts[step] : tensor::StepCount{});
      const float* inputs = batches_ + (buffer.slot * layout_.rows * layout_.pitch);
      shared_.arrived[buffer.slot].wait(buffer.lap);
      buffer.advance(layout_.buffers);

      float activity = 0;
      for (int group = 0; group * group_size < samples; ++group) {
        if (group > 0) __syncthreads();
        multiply_forward(inputs + (group * group_size * layout_.pitch));
        __syncthreads();
        if (group == thread_ / group_threads) activity = send_logits(samples, step + 1);
      }
      if (layout_.buffers == 2) fetch(buffer.slot, next_row, left - batch);
      if (block_ < samples) judge(samples, label, step + 1, job_.losses + (job_.count - left));
      if (thread_ / group_threads * group_size < samples) receive_errors(activity, samples, step + 1);
      __syncthreads();
      update_output(stepper, samples);
      update_hidden(stepper, inputs, samples);
      if (layout_.buffers == 1) {
        __syncthreads();
        fetch(0, next_row, left - batch);
      }
    }
    for_each_weight([&](int slot, Index at) {
      job_.weights[at] = weights_[slot];
      if (Form != UpdateForm::plain) job_.first[at] = first_[slot];
      if (Form == UpdateForm::adam) job_.second[at] = second_[slot];
    });
  }

 private:
  /// Two weights of each tile, and one of the second layer.
  static constexpr int slots = (2 * own_tiles) + 1;
  static constexpr int output_slot = slots - 1;

  [[nodiscard]] __device__ bool has_tile(int i) const { return warp_ + (i * warps) < layout_.tiles; }
  /// The last warps have the fewest tiles, so they take the second layer.
  [[nodiscard]] __device__ int output_class() const { return (threads - 1 - thread_) / output_columns; }
  [[nodiscard]] __device__ int output_column() const { return (threads - 1 - thread_) % output_columns; }
  /// The sample whose sum for `unit` the forward product leaves in this thread's place of the shares.
  [[nodiscard]] __device__ int own_sample() const { return (warp_ / 2 * 8) + (2 * pair_) + (warp_ % 2); }
  [[nodiscard]] __device__ std::uint64_t* box_of(int sample, int sender) const {
    return job_.mailbox + (((sample * (blocks_ + 1)) + sender) * layout_.box);
  }

  /// Calls visit(slot, its place among all weights). Units past the last keep zeros, which stay zeros.
  template <class Visit>
  __device__ void for_each_weight(const Visit& visit) const {
    const int first_unit = block_ * block_units;
#pragma unroll
    for (int slot = 0; slot < output_slot; ++slot) {
      const int input = (8 * (warp_ + (slot / 2 * warps))) + (2 * pair_) + (slot % 2);
      if (has_tile(slot / 2) && first_unit + unit_ < job_.sizes.hidden)
        visit(slot, ((first_unit + unit_) * job_.input_stride) + input);
    }
    const bool bias = output_column() == block_units;
    if (output_class() < job_.sizes.classes &&
        (bias ? block_ == 0 : first_unit + output_column() < job_.sizes.hidden)) {
      visit(output_slot, job_.output_offset + (output_class() * job_.output_stride) +
                             (bias ? job_.sizes.hidden : first_unit + output_column()));
    }
  }

  __device__ void start() {
    for_each_weight([&](int slot, Index at) {
      weights_[slot] = job_.weights[at];
      if (Form != UpdateForm::plain) first_[slot] = job_.first[at];
      if (Form == UpdateForm::adam) second_[slot] = job_.second[at];
    });
    if (output_class() < most_classes) shared_.output[output_class()][output_column()] = weights_[output_slot];
    if (thread_ < most_batch) shared_.hidden[thread_][block_units] = block_ == 0 ? 1 : 0;
    if (thread_ < 2) shared_.arrived[thread_].init(1);
    // Rows that a short batch leaves are multiplied by zero, so they must be finite.
    for (int i = thread_; i < layout_.floats; i += threads) batches_[i] = 0;
    cuda::fence_async_shared();
    __syncthreads();
    fetch(0, row_to_fetch(job_.picks, job_.count), job_.count);
  }

  /// A warp starts its copies one after another, so the last eight share them.
  [[nodiscard]] __device__ int sample_to_fetch() const {
    return warp_ < warps / 2 || unit_ > 1 ? most_batch : (thread_ % warp_size * 8) + (warp_ % 8);
  }
  [[nodiscard]] __device__ int row_to_fetch(const Pick* picks, int left) const {
    return sample_to_fetch() < min(left, job_.sizes.batch) ? picks[sample_to_fetch()].row : -1;
  }

  __device__ void fetch(int buffer, int row, int left) const {
    if (row < 0) return;
    const int bytes = layout_.tiles * 8 * static_cast<int>(sizeof(float));
    if (sample_to_fetch() == 0) shared_.arrived[buffer].arrive_expecting(bytes * min(left, job_.sizes.batch));
    cuda::bulk_load(batches_ + (((buffer * layout_.rows) + sample_to_fetch()) * layout_.pitch),
                    job_.inputs + (row * job_.input_stride), bytes, shared_.arrived[buffer]);
  }

  /// Over this warp's inputs, for one group of samples.
  __device__ void multiply_forward(const float* inputs) const {
    const float* own = inputs + (unit_ * layout_.pitch) + (8 * warp_) + (2 * pair_);
    Sums sums[group_size / 8];
#pragma unroll
    for (int i = 0; i < own_tiles; ++i) {
      if (!has_tile(i)) break;
      const Parts weights(weights_[2 * i], weights_[(2 * i) + 1]);
#pragma unroll
      for (int j = 0; j < group_size / 8; ++j) {
        const float2 x = *reinterpret_cast<const float2*>(own + (8 * j * layout_.pitch) + (8 * warps * i));
        sums[j].add(weights, x.x, x.y);
      }
    }
#pragma unroll
    for (int j = 0; j < group_size / 4; ++j)
      shared_.shares[warp_][(j * warp_size) + (thread_ % warp_size)] = sums[j / 2].total(j % 2);
  }

  /// Finishes one unit for one sample and returns it. The sample's eight lanes share out its classes.
  [[nodiscard]] __device__ float send_logits(int samples, unsigned tag) const {
    float sum = 0;
#pragma unroll
    for (const auto& share : shared_.shares) sum += share[thread_ % group_threads];
    const float activity = sum <= 0 ? 0 : sum;
    shared_.hidden[own_sample()][unit_] = activity;
    float all[block_units];
#pragma unroll
    for (int unit = 0; unit < block_units; ++unit) all[unit] = __shfl_sync(whole_warp, activity, (4 * unit) + pair_);
    for (int c = unit_; c < job_.sizes.classes && own_sample() < samples; c += block_units) {
      float logit = shared_.output[c][block_units];
#pragma unroll
      for (int unit = 0; unit < block_units; ++unit) logit = fmaf(all[unit], shared_.output[c][unit], logit);
      post(box_of(own_sample(), block_) + c, logit, tag);
    }
    return activity;
  }

  /// Sums the logits of this block's sample, always in one order, and answers with their gradient.
  __device__ void judge(int samples, int label, unsigned tag, float* losses) const {
    const int c = thread_ & (layout_.box - 1);
    const int shift = layout_.box == 16 ? 4 : 5;
    const int sender = thread_ >> shift;
    const bool real = c < job_.sizes.classes;
    float shares[most_blocks / warps];
    collect(shares, box_of(block_, sender) + c, threads,
            real ? ((blocks_ << shift) - (sender << shift) + threads - 1) / threads : 0, tag);
    float logit = 0;
    for (const float share : shares) logit += share;
    if (layout_.box == 16) logit += __shfl_xor_sync(whole_warp, logit, 16);
    shared_.logits[warp_][thread_ % warp_size] = logit;
    __syncthreads();
    if (warp_ != warps - 1) return;

    logit = 0;
#pragma unroll
    for (const auto& share : shared_.logits) logit += share[thread_ % warp_size];
    const float most = cuda::max_lanes(real ? logit : -INFINITY, layout_.box);
    const float power = real ? expf(logit - most) : 0;
    const float total = cuda::sum_lanes(power, layout_.box);
    if (!real || thread_ % warp_size != c) return;
    post(box_of(block_, blocks_) + c, ((power / total) - (c == label ? 1.0F : 0.0F)) / static_cast<float>(samples),
         tag);
    if (c == label) losses[block_] = logf(total) - (logit - most);
  }

  /// With the same sample, unit and classes as in send_logits.
  __device__ void receive_errors(float activity, int samples, unsigned tag) const {
    const int classes = job_.sizes.classes;
    float errors[own_classes];
    collect(errors, box_of(own_sample(), blocks_) + unit_, block_units,
            own_sample() < samples ? (classes - unit_ + block_units - 1) / block_units : 0, tag);
    float sum = 0;
#pragma unroll
    for (int i = 0; i < own_classes; ++i) {
      if (i * block_units >= classes) break;
      if ((i * block_units) + unit_ < classes)
        errors_[(own_sample() * classes) + (i * block_units) + unit_] = errors[i];
#pragma unroll
      for (int lane = 0; lane < block_units; ++lane) {
        sum = fmaf(__shfl_sync(whole_warp, errors[i], (4 * lane) + pair_),
                   shared_.output[(i * block_units) + lane][unit_], sum);
      }
    }
    shared_.hidden_errors[own_sample()][unit_] = activity <= 0 ? 0 : sum;
  }

  __device__ void update_output(const tensor::Stepper& stepper, int samples) {
    if (output_class() >= job_.sizes.classes) return;
    float gradient = 0;
    for (int first = 0; first < samples; first += 16) {
#pragma unroll
      for (int sample = first; sample < first + 16; ++sample) {
        gradient = fmaf(errors_[(sample * job_.sizes.classes) + output_class()],
                        shared_.hidden[sample][output_column()], gradient);
      }
    }
    stepper.apply<Form>(weights_, gradient, first_, second_, output_slot);
    shared_.output[output_class()][output_column()] = weights_[output_slot];
  }

  __device__ void update_hidden(const tensor::Stepper& stepper, const float* inputs, int samples) {
    float gradients[2 * own_tiles] = {};
#pragma unroll 1
    for (int first = 0; first < samples; first += group_size) {
      Parts errors[group_size / 8];
#pragma unroll
      for (int j = 0; j < group_size / 8; ++j) {
        errors[j] = Parts(shared_.hidden_errors[first + (8 * j) + pair_][unit_],
                          shared_.hidden_errors[first + (8 * j) + pair_ + 4][unit_]);
      }
      const float* own = inputs + ((first + pair_) * layout_.pitch) + (8 * warp_) + unit_;
#pragma unroll
      for (int i = 0; i < own_tiles; ++i) {
        if (!has_tile(i)) break;
        Sums sums;
#pragma unroll
        for (int j = 0; j < group_size / 8; ++j) {
          sums.add(errors[j], own[(8 * j * layout_.pitch) + (8 * warps * i)],
                   own[(((8 * j) + 4) * layout_.pitch) + (8 * warps * i)]);
        }
        gradients[2 * i] += sums.total(0);
        gradients[(2 * i) + 1] += sums.total(1);
      }
    }
#pragma unroll
    for (int slot = 0; slot < output_slot; ++slot) {
      if (has_tile(slot / 2)) stepper.apply<Form>(weights_, gradients[slot], first_, second_, slot);
    }
  }

  const Job& job_;
  const Layout& layout_;
  Shared& shared_;
  float* batches_;
  float* errors_;  ///< Of the logits.
  int block_ = static_cast<int>(blockIdx.x);
  int blocks_ = static_cast<int>(gridDim.x);
  int thread_ = static_cast<int>(threadIdx.x);
  int warp_ = __shfl_sync(whole_warp, thread_ / warp_size, 0);
  int unit_ = thread_ % warp_size / 4;
  int pair_ = thread_ % 4;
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
  const Layout layout(job.sizes, Layout(job.sizes, 2).bytes() <= most_shared_bytes ? 2 : 1);
  // A cooperative launch starts all blocks together or not at all, so none waits for one that cannot run.
  cudaLaunchAttribute together{};
  together.id = cudaLaunchAttributeCooperative;
  together.val.cooperative = 1;
  const cudaLaunchConfig_t config{
      dim3(job.sizes.blocks()), threads, static_cast<std::size_t>(layout.bytes()), stream, &together, 1};
  tensor::with_form(job.form, [&](auto form) {
    cuda::check(cudaFuncSetAttribute(kernel<form>, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared_bytes),
                "reserving shared memory");
    cuda::check(cudaLaunchKernelEx(&config, kernel<form>, job, layout), "training");
  });
}

}  // namespace libgpu::mlp::fused

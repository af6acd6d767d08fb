// Sorting and top-k, as a merge sort of keys that hold a value above its position, which makes them distinct and the
// order stable. A block sorts a run in shared memory by merge paths (Green, McColl and Bader, 2012). Further launches
// merge the runs of a longer row, and carry no more of each than the call keeps.
#include "libgpu/tensor/cuda/launch.cuh"
#include "libgpu/tensor/cuda/launchers.hpp"
#include "libgpu/tensor/cuda/vectors.cuh"
#include "libgpu/tensor/tasks/ordering.hpp"

namespace libgpu::tensor::gpu {
namespace {

constexpr auto purpose = "sorting";
constexpr int each = 8;
constexpr int merge_threads = 256;

__extension__ using WideKey = unsigned __int128;

template <class Key>
constexpr int half_bits = 4 * sizeof(Key);
/// It pads a run, and comes after every real key.
template <class Key>
constexpr Key padding = ~Key{0};
template <class Key>
constexpr int most_threads = 4096 / sizeof(Key);

/// Sorted runs, [rows, count, width]. When a row has a single one, its positions are the result.
template <class Key>
struct Runs {
  Key* keys;
  FastDivisor count;
  Index width;

  __device__ void put(const SortCall& call, Index run, Index place, Key key) const {
    if (place >= width) return;
    if (count.divisor() > 1) {
      keys[(run * width) + place] = key;
    } else {
      call.to[(run * width) + place] = static_cast<Index>(key << half_bits<Key> >> half_bits<Key>);
    }
  }
};

/// The threads along x sort one run.
template <class T, class Key>
__global__ void __launch_bounds__(most_threads<Key>) runs_kernel(SortCall call, Runs<Key> to) {
  __shared__ Key shared[most_threads<Key> * (each + 1)];
  const auto at = [list = shared + (threadIdx.y * blockDim.x * (each + 1))](int place) -> Key& {
    return list[place + (place / each)];
  };
  const int size = static_cast<int>(blockDim.x) * each;
  const Index run = (Index{blockIdx.x} * blockDim.y) + threadIdx.y;
  const auto [row, number] = to.count.divide(run);
  cuda::wait_for_earlier_kernels();

  // Each thread sorts its own keys by odd-even transposition.
  Key keys[each];
  unrolled<each>([&, row = row, number = number](int i) {
    const Index column = (number * size) + (i * blockDim.x) + threadIdx.x;
    keys[i] = padding<Key>;
    if (row >= call.rows || column >= call.length) return;
    const Index order = sort_key(static_cast<const T*>(call.from)[(row * call.length) + column], call.descending);
    keys[i] = ((static_cast<Key>(order) << half_bits<Key>)^~(padding<Key> >> 1)) | static_cast<Key>(column);
  });
  unrolled<each>([&](int round) {
    unrolled<each - 1>([&](int i) {
      if (i % 2 != round % 2) return;
      const Key lesser = keys[i] < keys[i + 1] ? keys[i] : keys[i + 1];
      keys[i + 1] = keys[i] < keys[i + 1] ? keys[i + 1] : keys[i];
      keys[i] = lesser;
    });
  });

  const int own = static_cast<int>(threadIdx.x) * each;
  int first = own;
  int span = each;
  for (int length = each;; length *= 2) {
    if (first < size) unrolled<each>([&](int i) { at(first + i) = keys[i]; });
    __syncthreads();
    if (length == size) break;
    // Only the first `span` keys of a merged list are needed, and the first threads share those of all lists.
    if (span < to.width) span *= 2;
    const int before = own & (span - 1);
    const int left = (own - before) * (2 * length / span);
    const int right = left + length;
    first = left + before;
    if (first < size) {
      // A binary search finds how many of the keys before this thread's come from the left list.
      int low = max(0, before - length);
      for (int high = min(before, length); low < high;) {
        const int middle = (low + high) / 2;
        if (at(left + middle) <= at(right + before - 1 - middle)) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      const int end = min(length, span);
      const auto head = [&](int start, int place) { return place < end ? at(start + place) : padding<Key>; };
      int other = before - low;
      Key a = head(left, low);
      Key b = head(right, other);
      unrolled<each>([&](int i) {
        const bool from_left = a <= b;
        keys[i] = from_left ? a : b;
        const Key next = head(from_left ? left : right, from_left ? ++low : ++other);
        a = from_left ? next : a;
        b = from_left ? b : next;
      });
    }
    __syncthreads();
  }
  if (row >= call.rows) return;
  for (int place = static_cast<int>(threadIdx.x); place < to.width; place += static_cast<int>(blockDim.x))
    to.put(call, run, place, at(place));
}

/// Each key of a pair of runs finds its place by a binary search of the other run. A missing run is all padding.
template <class Key>
__global__ void __launch_bounds__(merge_threads)
    merge_kernel(SortCall call, Runs<Key> from, Runs<Key> to, FastDivisor width) {
  const auto [half, place] = width.divide(cuda::thread_index());
  const auto [row, pair] = to.count.divide(half / 2);
  if (row >= call.rows) return;
  const Index own = (2 * pair) + (half % 2);
  const auto key_at = [&, first = row * from.count.divisor()](Index run, Index at) {
    return run < from.count.divisor() ? from.keys[((first + run) * from.width) + at] : padding<Key>;
  };
  cuda::wait_for_earlier_kernels();
  const Key key = key_at(own, place);
  Index low = 0;
  for (Index high = from.width; low < high;) {
    const Index middle = (low + high) / 2;
    const Key other = key_at(own ^ 1, middle);
    if (other < key || (other == key && own % 2 == 1)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  to.put(call, half / 2, place + low, key);
}

template <class T, class Key>
void sort_rows(const Queue& queue, const SortCall& call) {
  const int lanes = lanes_for(ceil_div(call.length, each), most_threads<Key>);
  const dim3 block(lanes, greater_of(1, 128 / lanes));
  const auto allocate = [&](Buffer<Key>& memory, Index count, Index length) {
    const Index width = lesser_of(length, call.kept);
    memory = {queue.pool, count > 1 ? call.rows * count * width : 0, "sorted runs"};
    return Runs<Key>{memory.data(), FastDivisor(count), width};
  };
  Buffer<Key> memory;
  Runs<Key> runs = allocate(memory, ceil_div(call.length, Index{lanes} * each), Index{lanes} * each);
  Launch{queue, purpose, ceil_div(call.rows * runs.count.divisor(), block.y), block}(runs_kernel<T, Key>, call, runs);
  while (runs.count.divisor() > 1) {
    const Buffer<Key> earlier = std::move(memory);
    const Runs<Key> merged = allocate(memory, ceil_div(runs.count.divisor(), 2), 2 * runs.width);
    Launch{queue, purpose, ceil_div(call.rows * merged.count.divisor() * 2 * runs.width, merge_threads), merge_threads}(
        merge_kernel<Key>, call, runs, merged, FastDivisor(runs.width));
    runs = merged;
  }
}

}  // namespace

void launch(const Queue& queue, const SortCall& call) {
  if (call.type == Type::int64) return sort_rows<Index, WideKey>(queue, call);
  call.length < UINT32_MAX ? sort_rows<float, std::uint64_t>(queue, call) : sort_rows<float, WideKey>(queue, call);
}

}  // namespace libgpu::tensor::gpu

#include "gpu/ranks.h"

#include "capi/guard.hpp"
#include "libgpu/ranks/ranks.hpp"

using namespace libgpu;
using namespace libgpu::capi;

namespace {

constexpr gpu_collectives alone{sizeof(gpu_collectives), 0, 1, nullptr, nullptr, nullptr, nullptr};

}  // namespace

gpu_context::~gpu_context() { gpu_context_release_ranks(this); }

gpu_status gpu_collectives_init(gpu_collectives* collectives, int64_t struct_size) {
  return guard([&] { write_struct(collectives, struct_size, alone, "collectives"); });
}

gpu_status gpu_context_join_ranks(gpu_context* context, const gpu_collectives* collectives) {
  return guard([&] {
    const gpu_collectives table = read_struct(&deref(collectives, "collectives"), alone, "collectives");
    require(
        table.ranks == 1 || (table.broadcast != nullptr && table.all_gather != nullptr && table.all_reduce != nullptr),
        "collectives needs all of broadcast, all_gather and all_reduce");
    // The other ranks must learn of a failure here too.
    Context* started = nullptr;
    if (context != nullptr) guard([&] { started = &context->placement.start(); });
    ranks::join(
        started,
        {.rank = table.rank,
         .ranks = table.ranks,
         .broadcast = [=](void* data, Index bytes,
                          int from) { return table.broadcast(data, bytes, from, table.user_data); },
         .all_gather = [=](const void* own, void* all,
                           Index bytes) { return table.all_gather(own, all, bytes, table.user_data); },
         .all_reduce = [=](float* values, Index count) { return table.all_reduce(values, count, table.user_data); }},
        gpu_last_error());
  });
}

gpu_status gpu_context_release_ranks(gpu_context* context) {
  return guard([&] {
    if (Context* device = placement_of(context).opened_device()) ranks::release(*device);
  });
}

#include "core/array/arena.hpp"
#include "worklets/group/cuda/grouping.hpp"
#include "worklets/group/cuda/radix_pass.hpp"

#include <vector>

namespace bitkin::group_detail {
namespace {

/// The first pass takes the partial digit, so later passes carry whole bytes and extend the fewest offsets.
std::vector<Pass> plan_passes(Job const& job, detail::Arena& arena) {
  int const count = static_cast<int>(ceil_div(job.key_bits(), digit_bits));
  int const first_digits = 1 << (job.key_bits() - (count - 1) * digit_bits);
  Index const columns = count == 1 ? first_digits : max_digits;
  Pass pass{job.count, ceil_div(job.count, tile_pairs)};
  pass.tiles_per_group = static_cast<int>(ceil_div(pass.tiles, max_groups));
  pass.groups = static_cast<int>(ceil_div(pass.tiles, pass.tiles_per_group));
  pass.before_tile = arena.take<std::uint32_t>(pass.tiles * columns);
  pass.below_digit = arena.take<std::uint32_t>(pass.groups * (columns + 1));
  pass.group_starts = arena.take<Index>(pass.groups * columns);
  Values const spare = job.values.at(count > 1 ? arena.take(job.count * job.values.bytes_per_value()) : nullptr);

  std::vector<Pass> passes;
  for (int p = 0; p < count; ++p) {
    int const later = count - 1 - p;
    pass.digits = p == 0 ? first_digits : max_digits;
    pass.keys = p == 0 ? job.keys : pass.higher_digits;
    pass.values = p == 0 ? job.values : pass.sorted_values;
    pass.sorted_values = later % 2 == 0 ? job.contents : spare;
    int const width = width_for(later * digit_bits);
    pass.higher_digits = {later == 0 ? nullptr
                          : p < 2    ? arena.take(job.count * width)
                                     : passes[p - 2].higher_digits.data,
                          width};
    passes.push_back(pass);
  }
  return passes;
}

}  // namespace

Index radix_workspace_bytes(Job const& job) {
  detail::Arena arena(nullptr);
  plan_passes(job, arena);
  return arena.used();
}

void enqueue_radix(Job const& job, std::byte* workspace, int* bad_key, cudaStream_t stream) {
  detail::Arena arena(workspace);
  Index known = 1;
  for (Pass const& pass : plan_passes(job, arena)) {
    enqueue_counts(pass, job, known, bad_key, stream);
    enqueue_scatter(pass, stream);
    cuda::check(cudaGetLastError(), "grouping by key");
    known *= pass.digits;
  }
}

}  // namespace bitkin::group_detail

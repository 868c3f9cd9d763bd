#include <bitkin/core/carver.hpp>
#include <bitkin/worklets/group/cuda/grouping.hpp>
#include <bitkin/worklets/group/cuda/radix_pass.hpp>

#include <vector>

namespace bitkin::group_detail {
namespace {

/// The first pass takes the odd bits, which leaves whole bytes to carry and the fewest offsets to extend.
std::vector<Pass> plan_passes(Job const& job, detail::Carver& carver) {
  int const count = static_cast<int>(ceil_div(job.key_bits(), digit_bits));
  int const first_digits = 1 << (job.key_bits() - (count - 1) * digit_bits);
  Index const columns = count == 1 ? first_digits : most_digits;
  Pass pass{job.count, ceil_div(job.count, tile_pairs)};
  pass.tiles_a_group = static_cast<int>(ceil_div(pass.tiles, most_groups));
  pass.groups = static_cast<int>(ceil_div(pass.tiles, pass.tiles_a_group));
  pass.before_tile = static_cast<std::uint32_t*>(carver.take(pass.tiles * columns * 4));
  pass.below_digit = static_cast<std::uint32_t*>(carver.take(pass.groups * (columns + 1) * 4));
  pass.group_starts = static_cast<Index*>(carver.take(pass.groups * columns * 8));
  Values const spare = job.values.at(count > 1 ? carver.take(job.count * job.values.bytes_each()) : nullptr);

  std::vector<Pass> passes;
  for (int p = 0; p < count; ++p) {
    int const later = count - 1 - p;
    pass.digits = p == 0 ? first_digits : most_digits;
    pass.keys = p == 0 ? job.keys : pass.higher_digits;
    pass.values = p == 0 ? job.values : pass.sorted_values;
    pass.sorted_values = later % 2 == 0 ? job.contents : spare;
    int const width = width_for(later * digit_bits);
    pass.higher_digits = {later == 0 ? nullptr
                          : p < 2    ? carver.take(job.count * width)
                                     : passes[p - 2].higher_digits.data,
                          width};
    passes.push_back(pass);
  }
  return passes;
}

}  // namespace

Index radix_workspace_bytes(Job const& job) {
  detail::Carver carver(nullptr);
  plan_passes(job, carver);
  return carver.used();
}

void enqueue_radix(Job const& job, std::byte* workspace, int* bad_key, cudaStream_t stream) {
  detail::Carver carver(workspace);
  Index known = 1;
  for (Pass const& pass : plan_passes(job, carver)) {
    enqueue_counts(pass, job, known, bad_key, stream);
    enqueue_scatter(pass, stream);
    cuda::check(cudaGetLastError(), "grouping by key");
    known *= pass.digits;
  }
}

}  // namespace bitkin::group_detail

#pragma once

// One invocation on one execution space: lengths, claims, transfers, the kernel, errors.

#include <bitkin/core/detail/bits.hpp>
#include <bitkin/core/detail/invoker/parameters.hpp>

#include <algorithm>
#include <limits>

namespace bitkin::detail {

template <class Body, class... Each>
struct Kernel : Each... {
  Body body;
  ErrorRecord* errors;

  template <class Position>
  KOKKOS_FUNCTION void operator()(Position const& position) const {
    Nothing nothing;
    (*this)(position, nothing);
  }

  template <class Position, class Partial>
  KOKKOS_FUNCTION void operator()(Position const& position, Partial& partial) const {
    Index const index = index_of(position);
    Call<Position, Partial> const call{index, position, partial, {errors, index}};
    if ((Each::can_fetch(index) && ...)) {
      body(Each::fetch(call)...);
    } else {
      call.raise("a permutation array's index is out of range");
    }
  }

 private:
  template <class Position>
  KOKKOS_FUNCTION static Index index_of(Position const& position) {
    if constexpr (std::is_integral_v<Position>) {
      return position;
    } else {
      return position.league_rank();
    }
  }
};

/// Kokkos deduces types from the operator() of these two wrappers, so it cannot be a template.
template <class Inner, class Position, class Partial>
struct ReduceKernel {
  Inner inner;

  KOKKOS_FUNCTION void operator()(Position const& position, Partial& partial) const { inner(position, partial); }
};

template <class Inner, class Total>
struct ScanKernel {
  using value_type = Total;
  Inner inner;

  KOKKOS_FUNCTION void operator()(Index i, Total& sum, bool is_final) const {
    Prefix<Total> const prefix{sum, is_final};
    inner(i, prefix);
  }
};

/// Kokkos would abort on some invalid values, and silently narrow others.
template <class Space>
void require_teams(std::string const& label, Teams const& teams) {
  using Policy = Kokkos::TeamPolicy<Space>;
  auto const require = [&](char const* member, Index value, Index low, Index high) {
    if (value >= low && value <= high) return;
    throw InputError("{}: Teams::{} is {}; on {} it is from {} to {}", label, member, value, Space::name(), low, high);
  };
  require("count", teams.count, 0, std::numeric_limits<int>::max() - 1);
  require("size", teams.size, 0, std::numeric_limits<int>::max());
  require("vector_length", teams.vector_length, 1, 1024);
  if (popcount(static_cast<std::uint32_t>(teams.vector_length)) != 1) {
    throw InputError("{}: Teams::vector_length is {}; expected a power of two", label, teams.vector_length);
  }
  if (teams.scratch_bytes != 0) require("scratch_bytes", teams.scratch_bytes, 0, Policy::scratch_size_max(0));
  if (teams.large_scratch_bytes != 0) {
    require("large_scratch_bytes", teams.large_scratch_bytes, 0, Policy::scratch_size_max(1));
  }
}

/// Kokkos 3.4 rounds up what a kernel takes from scratch memory, but not what the launch reserves.
inline auto scratch_per_team(Index bytes) { return Kokkos::PerTeam(static_cast<int>(round_up(bytes, 8))); }

/// `largest(policy, vector_length)` is the largest team that the kernel can have.
template <class Space, class Largest>
Kokkos::TeamPolicy<Space> team_policy(Space const& space, Teams const& teams, Largest const& largest) {
  using Policy = Kokkos::TeamPolicy<Space>;
  int const lanes = std::min(teams.vector_length, Policy::vector_length_max());
  auto const with_size = [&](auto size) {
    Policy policy(space, static_cast<int>(teams.count), size, lanes);
    policy.set_scratch_size(0, scratch_per_team(teams.scratch_bytes));
    policy.set_scratch_size(1, scratch_per_team(teams.large_scratch_bytes));
    return policy;
  };
  if (teams.size == 0) return with_size(Kokkos::AUTO);
  return with_size(std::min(teams.size, largest(with_size(1), lanes)));
}

template <class Space, class Arguments, class... Each>
class Launch {
  using All = Parameters<Each...>;
  static constexpr bool has_teams = All::count(Role::team) != 0;
  static constexpr bool can_raise = All::count(Role::errors) != 0 || (Each::is_checked || ...);

 public:
  Launch(Space const& space, AnySpace const& any, std::string label, Arguments const& arguments)
      : space_(space), any_(any), label_(std::move(label)), arguments_(arguments) {
    if constexpr (has_teams) {
      require_teams<Space>(label_, argument<Role::team>());
      calls_ = argument<Role::team>().count;
      domain_ = All::template First<Role::team>::number;
    }
    (find_domain<Each>(), ...);
    (require_length<Each>(), ...);
  }

  template <class Body>
  void run(Body const& body) const {
    // Braces, so that the claims are made from left to right.
    std::tuple<typename Each::ClaimType...> const claims{claim<Each>()...};
    std::apply([&](auto const&... claimed) { (claimed.prepare(any_), ...); }, claims);
    std::apply([&](auto const&... claimed) { run(body, Each{claimed.open(any_)}...); }, claims);
  }

 private:
  template <Role role>
  auto const& argument() const {
    return All::template First<role>::argument(arguments_);
  }

  template <class One>
  void find_domain() {
    if constexpr (One::role == Role::field && One::use != Use::overwrite) {
      if (domain_ != 0) return;
      calls_ = static_cast<Index>(One::argument(arguments_).size());
      domain_ = One::number;
    }
  }

  template <class One>
  void require_length() const {
    if constexpr (One::role == Role::field && !(One::use == Use::overwrite && One::ClaimType::is_resizable)) {
      auto const length = static_cast<Index>(One::argument(arguments_).size());
      if (length != calls_) throw_length_mismatch(label_, One::number, length, domain_, calls_, has_teams);
    }
  }

  template <class One>
  typename One::ClaimType claim() const {
    try {
      return {One::argument(arguments_), One::role == Role::field ? Length(calls_) : std::nullopt};
    } catch (InputError const&) {
      rethrow_for_argument(label_, One::number);
    }
  }

  template <class Body>
  void run(Body const& body, Each const&... parameters) const {
    if constexpr (can_raise) {
      ErrorBuffer const errors(any_);
      dispatch(Kernel<Body, Each...>{parameters..., body, errors.record()});
      fence(space_, label_);
      errors.throw_if_raised(label_);
    } else {
      dispatch(Kernel<Body, Each...>{parameters..., body, nullptr});
    }
  }

  template <class ThisKernel>
  void dispatch(ThisKernel const& kernel) const {
    if constexpr (All::count(Role::scan) != 0) {
      auto* const total = argument<Role::scan>();
      using Total = std::remove_pointer_t<decltype(+total)>;
      Total sum{};
      Kokkos::parallel_scan(label_, range_policy(space_, calls_), ScanKernel<ThisKernel, Total>{kernel}, sum);
      if (total != nullptr) *total = sum;
    } else if constexpr (All::count(Role::reduction) != 0) {
      auto const& reducer = argument<Role::reduction>();
      using Partial = typename std::decay_t<decltype(reducer)>::value_type;
      ReduceKernel<ThisKernel, typename All::template Position<Space>, Partial> const reducing{kernel};
      // Kokkos 4.6's team_size_max does not compile for a reducer on CUDA. 256 threads fit at any register count.
      auto const largest = [&](auto const& teams, [[maybe_unused]] int lanes) {
        if constexpr (can_access<Space, Kokkos::HostSpace>) {
          return teams.team_size_max(reducing, Kokkos::ParallelForTag());
        } else {
          return 256 / lanes;
        }
      };
      Kokkos::parallel_reduce(label_, policy(largest), reducing, reducer);
    } else {
      auto const largest = [&](auto const& teams, int) {
        return teams.team_size_max(kernel, Kokkos::ParallelForTag());
      };
      Kokkos::parallel_for(label_, policy(largest), kernel);
    }
  }

  template <class Largest>
  auto policy([[maybe_unused]] Largest const& largest) const {
    if constexpr (has_teams) {
      return team_policy(space_, argument<Role::team>(), largest);
    } else {
      return range_policy(space_, calls_);
    }
  }

  Space const& space_;
  AnySpace const& any_;
  std::string label_;
  Arguments const& arguments_;
  Index calls_ = 0;
  /// The number of the argument that sets the number of calls.
  int domain_ = 0;
};

template <class Space, class Worklet, class Arguments, class... Each>
void launch(Space const& space, AnySpace const& any, Worklet const& worklet, Arguments const& arguments,
            Parameters<Each...> /*parameters*/) {
  if constexpr ((Each::ClaimType::template is_reachable<Space> && ...)) {
    Launch<Space, Arguments, Each...>(space, any, worklet.label, arguments).run(body_of(worklet));
  } else {
    int const first = std::min({(Each::ClaimType::template is_reachable<Space> ? 1 << 30 : Each::number)...});
    throw InputError("{}: argument {} has a View that {} cannot reach; ArrayHandle::wrap would move it", worklet.label,
                     first, Space::name());
  }
}

}  // namespace bitkin::detail

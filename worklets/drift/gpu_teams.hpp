#pragma once

// The `individuals` engine on a GPU, with each cohort split among teams. A whole segment runs in one launch, because a
// launch takes longer than a generation of a million individuals.
//
// Each team takes a ticket from an atomic counter, which assigns it a piece of a cohort, and spins until the previous
// generation is complete. It waits only for earlier tickets, whose teams are running or done, so it cannot deadlock.

#include "core/array/buffer.hpp"
#include "worklets/drift/matings.hpp"
#include "worklets/drift/segment.hpp"

namespace bitkin::drift_detail {

/// The partial counts of a cohort. The high bits of each word count the teams that have added to it, so a reader needs
/// no memory fence.
struct alignas(16) CohortSums {
  static constexpr int arrivals_shift = 44;
  /// This flag is set in `aa` if the parents had no offspring.
  static constexpr std::uint64_t extinct = std::uint64_t{1} << 43;

  std::uint64_t aa = 0;
  std::uint64_t ab = 0;

  KOKKOS_FUNCTION void add(PackedCounts packed, bool marks_extinct) {
    constexpr std::uint64_t arrival = std::uint64_t{1} << arrivals_shift;
    Kokkos::atomic_add(&aa, arrival + (marks_extinct ? extinct : static_cast<std::uint64_t>(aa_in(packed))));
    Kokkos::atomic_add(&ab, arrival + static_cast<std::uint64_t>(ab_in(packed)));
  }

  /// Spins on volatile reads, since Kokkos::atomic_load is a compare-and-swap on CUDA and would delay the additions.
  KOKKOS_FUNCTION GenotypeCounts await(std::uint32_t teams, Index organisms) const volatile {
    CohortSums seen;
    while (seen.aa >> arrivals_shift != teams || seen.ab >> arrivals_shift != teams) {
      seen.aa = aa;
      seen.ab = ab;
    }
    if ((seen.aa & extinct) != 0) return {};
    auto const num_aa = static_cast<Index>(seen.aa % extinct);
    auto const num_ab = static_cast<Index>(seen.ab % extinct);
    return {num_aa, num_ab, organisms - num_aa - num_ab};
  }
};

struct TeamWork {
  Segment segment;
  /// One element per cohort, ordered by generation, and an extra one whose `aa` is the ticket counter.
  CohortSums* sums;
  std::uint32_t cohorts;
  std::uint32_t pieces;
  Index piece_pairs;

  KOKKOS_FUNCTION std::uint32_t slots() const { return static_cast<std::uint32_t>(segment.replicates.size()); }
  KOKKOS_FUNCTION Index generation_of(std::uint32_t cohort) const {
    return segment.epoch.generations.begin + cohort / slots();
  }
  KOKKOS_FUNCTION GenotypeCounts await(std::uint32_t cohort) const {
    return sums[cohort].await(pieces, segment.epoch.organisms);
  }
};

struct ClearSums : TeamWork {
  KOKKOS_FUNCTION void operator()(Index i) const { sums[i] = {}; }
};

template <bool mutates>
struct RunPiece : TeamWork {
  struct Job {
    std::uint32_t cohort, piece;
    Index generation;
    GenotypeCounts parents;
  };

  KOKKOS_FUNCTION Job next_job() const {
    auto const ticket = static_cast<std::uint32_t>(Kokkos::atomic_fetch_add(&sums[cohorts].aa, std::uint64_t{1}));
    std::uint32_t const cohort = ticket / pieces;
    return {cohort, ticket % pieces, generation_of(cohort),
            cohort < slots() ? segment.latest[cohort] : await(cohort - slots())};
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team) const {
    Job job;
    Kokkos::single(
        Kokkos::PerTeam(team), [&](Job& taken) { taken = next_job(); }, job);
    Matings const matings(segment.model, segment.cohort(job.cohort % slots(), job.generation, job.parents));
    Range const pairs = piece_of({0, matings.pairs()}, piece_pairs, job.piece);
    PackedCounts packed = 0;
    auto const add_thread = [&](int thread, PackedCounts& sum) {
      sum += matings.count_offspring<mutates>({pairs.begin + thread, pairs.end}, team.team_size());
    };
    Kokkos::parallel_reduce(Kokkos::TeamThreadRange(team, matings.fertile() ? team.team_size() : 0), add_thread,
                            packed);
    Kokkos::single(Kokkos::PerTeam(team), [&] { sums[job.cohort].add(packed, !matings.fertile() && job.piece == 0); });
  }
};

struct RecordCohorts : TeamWork {
  KOKKOS_FUNCTION void operator()(Index i) const {
    auto const cohort = static_cast<std::uint32_t>(i);
    GenotypeCounts const counts = await(cohort);
    segment.record(cohort % slots(), generation_of(cohort), counts);
    if (cohort >= cohorts - slots()) segment.latest[cohort % slots()] = counts;
  }
};

template <class Gpu>
void run_in_teams(Gpu const& gpu, Segment const& segment) {
  // Two teams per multiprocessor use a quarter of its threads. With more, registers spill and throughput halves.
  constexpr int team_threads = 256;
  using Policy = Kokkos::TeamPolicy<Gpu, Kokkos::LaunchBounds<team_threads, 2>>;
  Index const wanted_pieces = ceil_div(gpu.concurrency() / 4 / team_threads, segment.replicates.size());
  Index const pairs = ceil_div(segment.epoch.organisms, 2);
  Index const piece_pairs = min(max(ceil_div(pairs, wanted_pieces), Index{2} * team_threads), max_packed_pairs);
  Index const pieces = ceil_div(pairs, piece_pairs);
  Index const cohorts = segment.epoch.generations.size() * segment.replicates.size();
  detail::Buffer<CohortSums> const sums(gpu, cohorts + 1);
  TeamWork const work{segment, sums.data(), static_cast<std::uint32_t>(cohorts), static_cast<std::uint32_t>(pieces),
                      piece_pairs};

  Kokkos::parallel_for("bitkin::drift::clear", range_policy(gpu, cohorts + 1), ClearSums{work});
  Policy const teams(gpu, static_cast<int>(cohorts * pieces), team_threads);
  if (segment.model.mutates()) {
    Kokkos::parallel_for("bitkin::drift::teams", teams, RunPiece<true>{work});
  } else {
    Kokkos::parallel_for("bitkin::drift::teams", teams, RunPiece<false>{work});
  }
  Kokkos::parallel_for("bitkin::drift::record", range_policy(gpu, cohorts), RecordCohorts{work});
}

}  // namespace bitkin::drift_detail

#pragma once

// The `individuals` engine on a GPU, with each brood shared among teams and a whole leg in one launch: a launch takes
// longer than a generation of a million.
//
// A team takes a ticket, which names a piece of a brood, and waits for the teams of the generation before. Those have
// earlier tickets and so are running or done, however few teams the GPU holds at once.

#include "core/array/buffer.hpp"
#include "worklets/drift/leg.hpp"
#include "worklets/drift/matings.hpp"

namespace bitkin::drift_detail {

/// A brood's sums so far. Each word also counts the teams that have added to it, so a reader needs no memory fence.
struct alignas(16) Ledger {
  static constexpr int arrivals_shift = 44;
  /// In `aa`, if the parents had no offspring.
  static constexpr std::uint64_t extinct = std::uint64_t{1} << 43;

  std::uint64_t aa = 0;
  std::uint64_t ab = 0;

  KOKKOS_FUNCTION void add(Tally tally, bool marks_extinct) {
    constexpr std::uint64_t arrival = std::uint64_t{1} << arrivals_shift;
    Kokkos::atomic_add(&aa, arrival + (marks_extinct ? extinct : static_cast<std::uint64_t>(aa_in(tally))));
    Kokkos::atomic_add(&ab, arrival + static_cast<std::uint64_t>(ab_in(tally)));
  }

  /// Volatile, since Kokkos::atomic_load is a compare-and-swap on CUDA, and would hold up the additions.
  KOKKOS_FUNCTION GenotypeCounts await(std::uint32_t teams, Index organisms) const volatile {
    Ledger seen;
    while (seen.aa >> arrivals_shift != teams || seen.ab >> arrivals_shift != teams) {
      seen.aa = aa;
      seen.ab = ab;
    }
    if ((seen.aa & extinct) != 0) return {};
    auto const born_aa = static_cast<Index>(seen.aa % extinct);
    auto const born_ab = static_cast<Index>(seen.ab % extinct);
    return {born_aa, born_ab, organisms - born_aa - born_ab};
  }
};

struct Relay {
  Leg leg;
  /// Of each brood, generation by generation, and then one whose `aa` counts the tickets.
  Ledger* ledgers;
  std::uint32_t broods;
  std::uint32_t pieces;
  Index piece_pairs;

  KOKKOS_FUNCTION std::uint32_t slots() const { return static_cast<std::uint32_t>(leg.replicates.size()); }
  KOKKOS_FUNCTION Index generation_of(std::uint32_t brood) const {
    return leg.epoch.generations.begin + brood / slots();
  }
  KOKKOS_FUNCTION GenotypeCounts await(std::uint32_t brood) const {
    return ledgers[brood].await(pieces, leg.epoch.organisms);
  }
};

struct ClearLedgers : Relay {
  KOKKOS_FUNCTION void operator()(Index i) const { ledgers[i] = {}; }
};

template <bool mutates>
struct RunPiece : Relay {
  struct Job {
    std::uint32_t brood, piece;
    Index generation;
    GenotypeCounts parents;
  };

  KOKKOS_FUNCTION Job next_job() const {
    auto const ticket = static_cast<std::uint32_t>(Kokkos::atomic_fetch_add(&ledgers[broods].aa, std::uint64_t{1}));
    std::uint32_t const brood = ticket / pieces;
    return {brood, ticket % pieces, generation_of(brood), brood < slots() ? leg.latest[brood] : await(brood - slots())};
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team) const {
    Job job;
    Kokkos::single(
        Kokkos::PerTeam(team), [&](Job& taken) { taken = next_job(); }, job);
    Matings const matings(leg.model, leg.brood(job.brood % slots(), job.generation, job.parents));
    Range const pairs = piece_of({0, matings.pairs()}, piece_pairs, job.piece);
    Tally tally = 0;
    auto const add_share = [&](int thread, Tally& sum) {
      sum += matings.settle<mutates>({pairs.begin + thread, pairs.end}, team.team_size());
    };
    Kokkos::parallel_reduce(Kokkos::TeamThreadRange(team, matings.fertile() ? team.team_size() : 0), add_share, tally);
    Kokkos::single(Kokkos::PerTeam(team), [&] { ledgers[job.brood].add(tally, !matings.fertile() && job.piece == 0); });
  }
};

struct RecordLedgers : Relay {
  KOKKOS_FUNCTION void operator()(Index i) const {
    auto const brood = static_cast<std::uint32_t>(i);
    GenotypeCounts const counts = await(brood);
    leg.record(brood % slots(), generation_of(brood), counts);
    if (brood >= broods - slots()) leg.latest[brood % slots()] = counts;
  }
};

template <class Gpu>
void share_among_teams(Gpu const& gpu, Leg const& leg) {
  // Two teams a multiprocessor, which is a quarter of its threads: with more, registers spill and the rate halves.
  constexpr int team_threads = 256;
  using Policy = Kokkos::TeamPolicy<Gpu, Kokkos::LaunchBounds<team_threads, 2>>;
  Index const wanted_pieces = ceil_div(gpu.concurrency() / 4 / team_threads, leg.replicates.size());
  Index const pairs = ceil_div(leg.epoch.organisms, 2);
  Index const piece_pairs = min(max(ceil_div(pairs, wanted_pieces), Index{2} * team_threads), max_pairs_in_tally);
  Index const pieces = ceil_div(pairs, piece_pairs);
  Index const broods = leg.epoch.generations.size() * leg.replicates.size();
  detail::Buffer<Ledger> const ledgers(gpu, broods + 1);
  Relay const relay{leg, ledgers.data(), static_cast<std::uint32_t>(broods), static_cast<std::uint32_t>(pieces),
                    piece_pairs};

  Kokkos::parallel_for("bitkin::drift::clear", range_policy(gpu, broods + 1), ClearLedgers{relay});
  Policy const teams(gpu, static_cast<int>(broods * pieces), team_threads);
  if (leg.model.mutates()) {
    Kokkos::parallel_for("bitkin::drift::relay", teams, RunPiece<true>{relay});
  } else {
    Kokkos::parallel_for("bitkin::drift::relay", teams, RunPiece<false>{relay});
  }
  Kokkos::parallel_for("bitkin::drift::record", range_policy(gpu, broods), RecordLedgers{relay});
}

}  // namespace bitkin::drift_detail

#include "core/exec/uneven_for.hpp"
#include "worklets/drift/engines.hpp"
#include "worklets/drift/host_teams.hpp"
#include "worklets/drift/relay.hpp"

#include <bitkin/worklets/drift.hpp>

#include <algorithm>
#include <utility>

namespace bitkin {
namespace drift_detail {

struct StartReplicate {
  Leg leg;
  GenotypeCounts start;

  BITKIN_INLINE void operator()(Index slot) const {
    leg.latest[slot] = start;
    leg.record(slot, 0, start);
  }
};

namespace {

/// Each replicate's records, cut or padded to `pitch` of them.
std::vector<GenotypeCounts> with_pitch(std::vector<GenotypeCounts> const& rows, Index replicates, Index pitch) {
  Index const before = static_cast<Index>(rows.size()) / replicates;
  std::vector<GenotypeCounts> result(replicates * pitch);
  for (Index r = 0; r < replicates; ++r)
    std::copy_n(rows.data() + r * before, min(before, pitch), result.data() + r * pitch);
  return result;
}

/// Takes the replicates in batches whose rows fit the buffer, or one at a time and its rows in windows.
template <class Space>
class Driver {
 public:
  Driver(Space const& space, DriftOptions const& options, DriftCallback const& on_rows)
      : space_(space),
        threads_(options.threads > 0 ? min(options.threads, space.concurrency()) : space.concurrency()),
        options_(options),
        on_rows_(on_rows),
        epochs_(epochs_of(options)),
        every_(on_rows ? options.every : drift_max_generations),
        leg_work_(is_gpu<Space> ? Index{1} << 35 : threads_ << 27) {
    Index const last_record = ceil_div(options.generations, every_);
    records_ = {on_rows ? 0 : last_record, last_record + 1};
    window_ = min(records_.size(), options.buffered_rows);
    if (options.resumed) take_up(*options.resumed);
    Index heaviest = 1;
    for (Epoch const& epoch : epochs_) {
      heaviest = max(heaviest, work_of_brood(epoch));
      all_work_ += work_of(epoch, options.replicates);
    }
    batch_ = min(options.replicates, min(options.buffered_rows / window_, ceil_div(leg_work_, heaviest)));
    if (options.resumed) batch_ = options.replicates;
    latest_ = {space, batch_};
    rows_ = {space, batch_ * window_};
    if (is_gpu<Space>) host_rows_ = {Kokkos::DefaultHostExecutionSpace(), rows_.size()};
  }

  DriftSummary run() {
    Range const all{options_.first_replicate, options_.first_replicate + options_.replicates};
    for (Index batch = 0; batch < ceil_div(all.size(), batch_); ++batch) run_batch(piece_of(all, batch_, batch));
    deliver();
    return totals_.summary();
  }

 private:
  /// The records that are complete once this generation is.
  Index records_through(Index generation) const {
    return generation == options_.generations ? records_.end : max(generation / every_ + 1, records_.begin);
  }

  void take_up(DriftState const& state) {
    Index const replicates = state.replicates.size();
    bool const fits = state.replicates.begin == options_.first_replicate && replicates == options_.replicates &&
                      state.generation >= 0 && state.generation <= options_.generations &&
                      state.records.begin >= records_.begin && state.records.begin < records_.end &&
                      state.records.end == records_through(state.generation) &&
                      static_cast<Index>(state.latest.size()) == replicates &&
                      static_cast<Index>(state.rows.size()) == replicates * state.records.size();
    if (!fits) throw InputError("drift: the state to resume is not of these replicates, generations and records");
    records_.begin = state.records.begin;
    // Several replicates cannot be delivered in windows.
    window_ = replicates > 1 ? records_.size() : max(window_, state.records.size());
  }

  /// In matings, or as many as take the same time.
  Index work_of_brood(Epoch const& epoch) const {
    return 64 + (options_.engine == DriftEngine::individuals ? epoch.organisms : 0);
  }

  double work_of(Epoch const& epoch, Index replicates) const {
    return static_cast<double>(work_of_brood(epoch)) * static_cast<double>(epoch.generations.size()) *
           static_cast<double>(replicates);
  }

  void run_batch(Range replicates) {
    Leg leg{model_of(options_),   {{1, 1}, 0}, replicates, latest_.data(), {}, static_cast<std::uint32_t>(every_),
            options_.generations, rows_.data()};
    auto epoch = epochs_.begin();
    for (Index window = 0; window < ceil_div(records_.size(), window_); ++window) {
      leg.records = piece_of(records_, window_, window);
      if (window == 0) start(leg);
      Index const end = min((leg.records.end - 1) * every_, options_.generations) + 1;
      for (Index first = leg.epoch.generations.end; first < end; first = leg.epoch.generations.end) {
        while (first >= epoch->generations.end) ++epoch;
        Index const steps = max_steps(*epoch, replicates.size());
        leg.epoch = {{first, min(first + steps, min(end, epoch->generations.end))}, epoch->organisms};
        enqueue(leg);
        note_progress(leg);
      }
      hand_over(leg);
    }
  }

  void start(Leg& leg) {
    Index const replicates = leg.replicates.size();
    if (!options_.resumed) {
      return detail::uneven_for("bitkin::drift::start", space_, replicates, 1 << 16, options_.threads,
                                StartReplicate{leg, starting_counts(options_)});
    }
    DriftState const& state = *options_.resumed;
    std::vector<GenotypeCounts> const rows = with_pitch(state.rows, replicates, leg.records.size());
    detail::upload_values(space_, latest_.data(), state.latest.data(), replicates);
    detail::upload_values(space_, rows_.data(), rows.data(), static_cast<Index>(rows.size()));
    leg.epoch.generations = {state.generation + 1, state.generation + 1};
    for (Epoch const& epoch : epochs_) {
      Range const past{min(epoch.generations.begin, state.generation + 1),
                       min(epoch.generations.end, state.generation + 1)};
      all_work_ -= work_of({past, epoch.organisms}, replicates);
    }
  }

  DriftState state_after(Leg const& leg) const {
    Index const replicates = leg.replicates.size();
    Index const generation = leg.epoch.generations.end - 1;
    DriftState state{leg.replicates,
                     generation,
                     std::vector<GenotypeCounts>(replicates),
                     {leg.records.begin, records_through(generation)}};
    std::vector<GenotypeCounts> rows(replicates * leg.records.size());
    detail::download_values(space_, state.latest.data(), latest_.data(), replicates);
    detail::download_values(space_, rows.data(), rows_.data(), static_cast<Index>(rows.size()));
    state.rows = with_pitch(rows, replicates, state.records.size());
    return state;
  }

  /// A leg takes about a tenth of a second, and has at most 2^20 shared broods unless one generation has more.
  Index max_steps(Epoch const& epoch, Index replicates) const {
    Index const broods = min(leg_work_ / work_of_brood(epoch), is_shared(epoch, replicates) ? 1 << 20 : leg_work_);
    return max(min(broods / replicates, max_leg_steps), 1);
  }

  /// Whether threads share each brood, and do not each take a replicate.
  bool is_shared(Epoch const& epoch, Index replicates) const {
    if (options_.engine == DriftEngine::counts) return false;
    if (is_gpu<Space>) return epoch.organisms > max(32, replicates / 32);
    return epoch.organisms > (replicates < 8 * threads_ ? 8192 : max_pairs_in_tally);
  }

  void enqueue(Leg const& leg) const {
    Index const replicates = leg.replicates.size();
    Index const grain = (1 << 16) / work_of_brood(leg.epoch) / leg.epoch.generations.size();
    if (options_.engine == DriftEngine::counts) {
      detail::uneven_for(ByCounts::label, space_, replicates, grain, options_.threads, RunReplicate<ByCounts>{leg});
    } else if (!is_shared(leg.epoch, replicates)) {
      detail::uneven_for(ByIndividuals::label, space_, replicates, grain, options_.threads,
                         RunReplicate<ByIndividuals>{leg});
    } else if constexpr (is_gpu<Space>) {
      share_among_teams(space_, leg);
    } else {
      share_among_threads(space_, leg, threads_, [&](double matings) {
        if (options_.progress) options_.progress((work_done_ + matings) / all_work_);
      });
    }
  }

  /// Waits only after a whole leg's worth of work, so that short epochs stay enqueued.
  void note_progress(Leg const& leg) {
    if (!options_.progress && !options_.wants_state) return;
    work_done_ += work_of(leg.epoch, leg.replicates.size());
    unreported_steps_ += leg.epoch.generations.size();
    if (2 * (work_done_ - work_reported_) < static_cast<double>(leg_work_) && unreported_steps_ < max_leg_steps) return;
    deliver();
    fence(space_, "bitkin::drift::progress");
    report_progress();
    if (options_.wants_state && options_.wants_state()) options_.on_state(state_after(leg));
  }

  void report_progress() {
    work_reported_ = work_done_;
    unreported_steps_ = 0;
    if (options_.progress) options_.progress(work_done_ < all_work_ ? work_done_ / all_work_ : 1);
  }

  void hand_over(Leg const& leg) {
    deliver();
    undelivered_ = {leg.replicates, leg.records, every_, options_.generations, rows_.data()};
    if (!is_gpu<Space>) {
      deliver();
    } else {
      detail::download_values(space_, host_rows_.data(), rows_.data(), undelivered_.size());
      undelivered_.counts = host_rows_.data();
    }
    report_progress();
  }

  /// A GPU's rows wait for this until it has more work in hand.
  void deliver() {
    DriftRows const rows = std::exchange(undelivered_, {});
    if (on_rows_ && rows.size() > 0) on_rows_(rows);
    totals_.add(rows);
  }

  static constexpr Index max_leg_steps = 1 << 15;

  Space space_;
  /// Of a host space.
  Index threads_;
  DriftOptions const& options_;
  DriftCallback const& on_rows_;
  std::vector<Epoch> epochs_;
  Index every_;
  Index leg_work_;
  /// Without a callback, only the last.
  Range records_;
  Index window_ = 0;
  Index batch_ = 0;
  detail::Buffer<GenotypeCounts> latest_;
  detail::Buffer<GenotypeCounts> rows_;
  detail::Buffer<GenotypeCounts> host_rows_;
  DriftRows undelivered_;
  DriftTotals totals_;

  double all_work_ = 0;
  double work_done_ = 0;
  double work_reported_ = 0;
  Index unreported_steps_ = 0;
};

}  // namespace
}  // namespace drift_detail

DriftSummary drift(AnySpace const& space, DriftOptions const& options, DriftCallback const& on_rows) {
  check_drift_options(options);
  ScopedRegion const region("bitkin::drift");
  return space.visit([&](auto const& instance) { return drift_detail::Driver(instance, options, on_rows).run(); });
}

}  // namespace bitkin

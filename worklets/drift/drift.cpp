#include "core/exec/uneven_for.hpp"
#include "worklets/drift/engines.hpp"
#include "worklets/drift/gpu_teams.hpp"
#include "worklets/drift/host_threads.hpp"

#include <bitkin/worklets/drift.hpp>

#include <algorithm>
#include <utility>

namespace bitkin {
namespace drift_detail {

struct StartReplicate {
  Segment segment;
  GenotypeCounts start;

  BITKIN_INLINE void operator()(Index slot) const {
    segment.latest[slot] = start;
    segment.record(slot, 0, start);
  }
};

namespace {

/// Truncates or pads each replicate's records to `pitch` rows.
std::vector<GenotypeCounts> with_pitch(std::vector<GenotypeCounts> const& rows, Index replicates, Index pitch) {
  Index const before = static_cast<Index>(rows.size()) / replicates;
  std::vector<GenotypeCounts> result(replicates * pitch);
  for (Index r = 0; r < replicates; ++r)
    std::copy_n(rows.data() + r * before, min(before, pitch), result.data() + r * pitch);
  return result;
}

/// Runs the replicates in batches whose rows fit the buffer. If the rows of one replicate do not fit, it runs alone,
/// and they are delivered in windows of consecutive records.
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
        segment_work_(is_gpu<Space> ? Index{1} << 35 : threads_ << 27) {
    Index const last_record = ceil_div(options.generations, every_);
    records_ = {on_rows ? 0 : last_record, last_record + 1};
    window_ = min(records_.size(), options.buffered_rows);
    if (options.resumed) resume_from(*options.resumed);
    Index max_work = 1;
    for (Epoch const& epoch : epochs_) {
      max_work = max(max_work, cohort_work(epoch));
      all_work_ += work_of(epoch, options.replicates);
    }
    batch_ = min(options.replicates, min(options.buffered_rows / window_, ceil_div(segment_work_, max_work)));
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
  /// The end of the range of records that are complete after this generation.
  Index records_through(Index generation) const {
    return generation == options_.generations ? records_.end : max(generation / every_ + 1, records_.begin);
  }

  void resume_from(DriftState const& state) {
    Index const replicates = state.replicates.size();
    bool const fits = state.replicates.begin == options_.first_replicate && replicates == options_.replicates &&
                      state.generation >= 0 && state.generation <= options_.generations &&
                      state.records.begin >= records_.begin && state.records.begin < records_.end &&
                      state.records.end == records_through(state.generation) &&
                      static_cast<Index>(state.latest.size()) == replicates &&
                      static_cast<Index>(state.rows.size()) == replicates * state.records.size();
    if (!fits) throw InputError("drift: the state to resume is not of these replicates, generations and records");
    records_.begin = state.records.begin;
    // Rows are delivered replicate by replicate, so a batch of several replicates needs a single window.
    window_ = replicates > 1 ? records_.size() : max(window_, state.records.size());
  }

  /// The cost of one generation of one replicate, in units of the time of one mating.
  Index cohort_work(Epoch const& epoch) const {
    return 64 + (options_.engine == DriftEngine::individuals ? epoch.organisms : 0);
  }

  double work_of(Epoch const& epoch, Index replicates) const {
    return static_cast<double>(cohort_work(epoch)) * static_cast<double>(epoch.generations.size()) *
           static_cast<double>(replicates);
  }

  void run_batch(Range replicates) {
    Segment segment{model_of(options_),   {{1, 1}, 0}, replicates,
                    latest_.data(),       {},          static_cast<std::uint32_t>(every_),
                    options_.generations, rows_.data()};
    auto epoch = epochs_.begin();
    for (Index window = 0; window < ceil_div(records_.size(), window_); ++window) {
      segment.records = piece_of(records_, window_, window);
      if (window == 0) start(segment);
      Index const end = min((segment.records.end - 1) * every_, options_.generations) + 1;
      for (Index first = segment.epoch.generations.end; first < end; first = segment.epoch.generations.end) {
        while (first >= epoch->generations.end) ++epoch;
        Index const steps = max_steps(*epoch, replicates.size());
        segment.epoch = {{first, min(first + steps, min(end, epoch->generations.end))}, epoch->organisms};
        enqueue(segment);
        update_progress(segment);
      }
      collect_rows(segment);
    }
  }

  void start(Segment& segment) {
    Index const replicates = segment.replicates.size();
    if (!options_.resumed) {
      return detail::uneven_for("bitkin::drift::start", space_, replicates, 1 << 16, options_.threads,
                                StartReplicate{segment, starting_counts(options_)});
    }
    DriftState const& state = *options_.resumed;
    std::vector<GenotypeCounts> const rows = with_pitch(state.rows, replicates, segment.records.size());
    detail::upload_values(space_, latest_.data(), state.latest.data(), replicates);
    detail::upload_values(space_, rows_.data(), rows.data(), static_cast<Index>(rows.size()));
    segment.epoch.generations = {state.generation + 1, state.generation + 1};
    for (Epoch const& epoch : epochs_) {
      Range const past{min(epoch.generations.begin, state.generation + 1),
                       min(epoch.generations.end, state.generation + 1)};
      all_work_ -= work_of({past, epoch.organisms}, replicates);
    }
  }

  DriftState state_after(Segment const& segment) const {
    Index const replicates = segment.replicates.size();
    Index const generation = segment.epoch.generations.end - 1;
    DriftState state{segment.replicates,
                     generation,
                     std::vector<GenotypeCounts>(replicates),
                     {segment.records.begin, records_through(generation)}};
    std::vector<GenotypeCounts> rows(replicates * segment.records.size());
    detail::download_values(space_, state.latest.data(), latest_.data(), replicates);
    detail::download_values(space_, rows.data(), rows_.data(), static_cast<Index>(rows.size()));
    state.rows = with_pitch(rows, replicates, state.records.size());
    return state;
  }

  /// Limits a segment to about 0.1 s and, if threads share cohorts, to 2^20 cohorts. It has at least one generation.
  Index max_steps(Epoch const& epoch, Index replicates) const {
    Index const cohorts =
        min(segment_work_ / cohort_work(epoch), is_shared(epoch, replicates) ? 1 << 20 : segment_work_);
    return max(min(cohorts / replicates, max_segment_steps), 1);
  }

  /// Whether several threads cooperate on each cohort. Otherwise each thread runs whole replicates.
  bool is_shared(Epoch const& epoch, Index replicates) const {
    if (options_.engine == DriftEngine::counts) return false;
    if (is_gpu<Space>) return epoch.organisms > max(32, replicates / 32);
    return epoch.organisms > (replicates < 8 * threads_ ? 8192 : max_packed_pairs);
  }

  void enqueue(Segment const& segment) const {
    Index const replicates = segment.replicates.size();
    Index const grain = (1 << 16) / cohort_work(segment.epoch) / segment.epoch.generations.size();
    if (options_.engine == DriftEngine::counts) {
      detail::uneven_for(ByCounts::label, space_, replicates, grain, options_.threads, RunReplicate<ByCounts>{segment});
    } else if (!is_shared(segment.epoch, replicates)) {
      detail::uneven_for(ByIndividuals::label, space_, replicates, grain, options_.threads,
                         RunReplicate<ByIndividuals>{segment});
    } else if constexpr (is_gpu<Space>) {
      run_in_teams(space_, segment);
    } else {
      run_on_threads(space_, segment, threads_, [&](double matings) {
        if (options_.progress) options_.progress((work_done_ + matings) / all_work_);
      });
    }
  }

  /// Fences only after about a full segment's work, so that short epochs stay asynchronous.
  void update_progress(Segment const& segment) {
    if (!options_.progress && !options_.wants_state) return;
    work_done_ += work_of(segment.epoch, segment.replicates.size());
    unreported_steps_ += segment.epoch.generations.size();
    if (2 * (work_done_ - work_reported_) < static_cast<double>(segment_work_) && unreported_steps_ < max_segment_steps)
      return;
    deliver();
    fence(space_, "bitkin::drift::progress");
    report_progress();
    if (options_.wants_state && options_.wants_state()) options_.on_state(state_after(segment));
  }

  void report_progress() {
    work_reported_ = work_done_;
    unreported_steps_ = 0;
    if (options_.progress) options_.progress(work_done_ < all_work_ ? work_done_ / all_work_ : 1);
  }

  void collect_rows(Segment const& segment) {
    deliver();
    undelivered_ = {segment.replicates, segment.records, every_, options_.generations, rows_.data()};
    if (!is_gpu<Space>) {
      deliver();
    } else {
      detail::download_values(space_, host_rows_.data(), rows_.data(), undelivered_.size());
      undelivered_.counts = host_rows_.data();
    }
    report_progress();
  }

  /// Passes the pending rows to the callback. On a GPU this is deferred, so that it overlaps with the next kernels.
  void deliver() {
    DriftRows const rows = std::exchange(undelivered_, {});
    if (on_rows_ && rows.size() > 0) on_rows_(rows);
    totals_.add(rows);
  }

  static constexpr Index max_segment_steps = 1 << 15;

  Space space_;
  /// Used only on a host space.
  Index threads_;
  DriftOptions const& options_;
  DriftCallback const& on_rows_;
  std::vector<Epoch> epochs_;
  Index every_;
  Index segment_work_;
  /// The records to produce. Without a callback, only the last one is needed.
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

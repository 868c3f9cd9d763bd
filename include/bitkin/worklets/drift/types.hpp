#pragma once

#include <bitkin/core/index.hpp>

#include <array>
#include <functional>
#include <optional>
#include <vector>

namespace bitkin {

class AnySpace;

/// The number of individuals of each genotype at one locus. All are 0 once a population has gone extinct.
struct GenotypeCounts {
  Index aa = 0;
  Index ab = 0;
  Index bb = 0;

  BITKIN_INLINE Index total() const { return aa + ab + bb; }
  bool operator==(GenotypeCounts const& other) const { return aa == other.aa && ab == other.ab && bb == other.bb; }
};

struct DriftRow {
  Index replicate = 0;
  Index generation = 0;
  GenotypeCounts counts;
};

/// A batch of recorded generations, ordered by replicate. Record k holds generation min(k * every, last_generation).
struct DriftRows {
  Range replicates;
  Range records;
  Index every = 1;
  Index last_generation = 0;
  GenotypeCounts const* counts = nullptr;

  Index size() const { return replicates.size() * records.size(); }
  /// Whether these rows include the final generation.
  bool reach_the_end() const { return size() > 0 && (records.end - 1) * every >= last_generation; }

  DriftRow operator[](Index row) const {
    Index const record = records.begin + row % records.size();
    return {replicates.begin + row / records.size(), min(record * every, last_generation), counts[row]};
  }
};

enum class DriftEngine {
  individuals,  ///< Draws every mating. One seed gives the same counts on every back end.
  counts,       ///< Draws each generation as two binomials, in time independent of the population size.
};

inline constexpr Index drift_max_organisms = Index{1} << 40;
/// The generation and the replicate each occupy one 32-bit word of the Philox counter.
inline constexpr Index drift_max_generations = (Index{1} << 32) - 1;
inline constexpr Index drift_max_replicates = Index{1} << 32;

/// From this generation on, the population has this size.
struct SizeChange {
  Index generation = 0;
  Index organisms = 0;
};

/// A snapshot of the replicates in progress, taken at the end of a generation.
struct DriftState {
  Range replicates;
  Index generation = 0;
  /// The current counts of each replicate.
  std::vector<GenotypeCounts> latest;
  /// The rows that have been recorded but not yet passed to the callback, laid out as in DriftRows.
  Range records;
  std::vector<GenotypeCounts> rows;

  /// Returns the state of only those replicates that lie in `others`.
  DriftState within(Range others) const;
};

struct DriftOptions {
  DriftEngine engine = DriftEngine::individuals;
  Index organisms = Index{1} << 20;
  Index generations = 10000;
  Index replicates = 1;
  /// The number of the first replicate. A replicate's trajectory depends on its number, not on the other replicates.
  Index first_replicate = 0;
  /// The probability that an offspring is a copy of one parent.
  double cloning = 0.5;
  /// The counts of generation 0, which must add up to `organisms`. The default proportions are 1/4, 1/2 and 1/4.
  std::optional<GenotypeCounts> start;
  /// The fitnesses of AA, AB and BB. Parents are chosen with probability proportional to their fitness.
  std::array<double, 3> fitness{1, 1, 1};
  /// The mutation probabilities per transmitted allele. They apply to clones too.
  double a_to_b = 0;
  double b_to_a = 0;
  /// Changes of population size, in increasing order of generation, from generation 1.
  std::vector<SizeChange> schedule;
  std::uint64_t seed = 0;
  /// Generation 0, every multiple of this interval and the last generation are recorded.
  Index every = 1;

  /// The maximum number of host threads; 0 uses all threads of the execution space.
  int threads = 0;
  /// The maximum number of rows held in memory at once, at 24 bytes each.
  Index buffered_rows = Index{1} << 22;
  /// Called on the calling thread with the fraction of the work that is done.
  std::function<void(double)> progress;
  /// Polled between generations, several times a second. If it returns true, `on_state` receives the replicates in
  /// progress; the row callback has already received all earlier ones. Both run on the calling thread.
  std::function<bool()> wants_state;
  std::function<void(DriftState const&)> on_state;
  /// A state to resume, saved by a call with the same model and callback. It must hold exactly this call's replicates.
  std::optional<DriftState> resumed;
};

/// Statistics of the last generation over all replicates.
struct DriftSummary {
  /// The mean counts of AA, AB and BB.
  std::array<double, 3> mean_counts{};
  /// The mean of 2pq, and its standard error, which is 0 for one replicate.
  double heterozygosity = 0;
  double standard_error = 0;
  /// The numbers of replicates in which A is fixed, A is lost, and the population died out for lack of fit parents.
  Index fixed = 0;
  Index lost = 0;
  Index extinct = 0;
};

/// Sums the replicates' last generations. If they are added in order, batches and threads do not affect the result.
class DriftTotals {
 public:
  void add(GenotypeCounts const& last);
  /// Adds the final generation of each replicate, if `rows` reach it.
  void add(DriftRows const& rows);
  void add(DriftTotals const& later);

  DriftSummary summary() const;

 private:
  std::array<double, 3> counts_{};
  Index replicates_ = 0;
  Index fixed_ = 0;
  Index lost_ = 0;
  Index extinct_ = 0;
  /// The first replicate's 2pq, the sum of the deviations of 2pq from it, and the sum of their squares.
  double first_ = 0;
  double differences_ = 0;
  double squares_ = 0;
};

using DriftCallback = std::function<void(DriftRows const&)>;

/// Runs the replicates on `space` and waits for them. Throws an InputError before starting if an option is invalid.
/// `on_rows` receives the recorded generations in order, on the calling thread; the rows are valid only in that call.
DriftSummary drift(AnySpace const& space, DriftOptions const& options, DriftCallback const& on_rows = {});

/// Throws the InputError that drift() would throw for these options.
void check_drift_options(DriftOptions const& options);

GenotypeCounts starting_counts(DriftOptions const& options);

/// The total number of offspring over all generations and replicates.
double count_matings(DriftOptions const& options);

/// The exact expectation of 2pq in the last generation, assuming that all fitnesses are equal.
double neutral_heterozygosity(DriftOptions const& options);

}  // namespace bitkin

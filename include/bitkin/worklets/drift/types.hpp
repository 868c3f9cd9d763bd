#pragma once

#include <bitkin/core/index.hpp>

#include <array>
#include <functional>
#include <optional>
#include <vector>

namespace bitkin {

class AnySpace;

/// The diploids of each genotype at one locus. All are 0 once a population has died out.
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

/// Recorded generations, replicate by replicate. Record k is of generation k * every, or of the last.
struct DriftRows {
  Range replicates;
  Range records;
  Index every = 1;
  Index last_generation = 0;
  GenotypeCounts const* counts = nullptr;

  Index size() const { return replicates.size() * records.size(); }
  /// Whether the last record is that of the last generation.
  bool reach_the_end() const { return size() > 0 && (records.end - 1) * every >= last_generation; }

  DriftRow operator[](Index row) const {
    Index const record = records.begin + row % records.size();
    return {replicates.begin + row / records.size(), min(record * every, last_generation), counts[row]};
  }
};

enum class DriftEngine {
  individuals,  ///< Draws every mating. One seed gives the same counts on every back end.
  counts,       ///< Draws a generation as two binomials, in a time that does not grow with the population.
};

inline constexpr Index drift_max_organisms = Index{1} << 40;
/// Each is one word of a Philox counter.
inline constexpr Index drift_max_generations = (Index{1} << 32) - 1;
inline constexpr Index drift_max_replicates = Index{1} << 32;

/// From this generation on, the population has this size.
struct SizeChange {
  Index generation = 0;
  Index organisms = 0;
};

/// Replicates that are under way, at the end of a generation.
struct DriftState {
  Range replicates;
  Index generation = 0;
  /// Of each replicate.
  std::vector<GenotypeCounts> latest;
  /// What has been recorded but not yet passed to the callback, as in DriftRows.
  Range records;
  std::vector<GenotypeCounts> rows;

  /// That of its replicates which lie in this range.
  DriftState within(Range others) const;
};

struct DriftOptions {
  DriftEngine engine = DriftEngine::individuals;
  Index organisms = Index{1} << 20;
  Index generations = 10000;
  Index replicates = 1;
  /// The number of the first replicate. A replicate's course depends on its number, and not on the others.
  Index first_replicate = 0;
  /// The chance that an offspring is a copy of one parent.
  double cloning = 0.5;
  /// Generation 0, which adds up to `organisms`. By default a quarter, a half and a quarter.
  std::optional<GenotypeCounts> start;
  /// Of AA, AB and BB: a parent is chosen in proportion to it.
  std::array<double, 3> fitness{1, 1, 1};
  /// The chance that an allele changes on its way to an offspring, also to a clone.
  double a_to_b = 0;
  double b_to_a = 0;
  /// By rising generation, from 1.
  std::vector<SizeChange> schedule;
  std::uint64_t seed = 0;
  /// Generation 0, each multiple of this and the last are recorded.
  Index every = 1;

  /// Cores of a host space; 0 for all.
  int threads = 0;
  /// The most rows that are held at once, at 24 bytes each.
  Index buffered_rows = Index{1} << 22;
  /// Called with the share that is done, on the calling thread.
  std::function<void(double)> progress;
  /// Asked between generations, several times a second. If it is true, `on_state` gets the replicates under way; the
  /// callback has had all earlier ones. Both run on the calling thread.
  std::function<bool()> wants_state;
  std::function<void(DriftState const&)> on_state;
  /// To go on from a state of a call with the same model and callback. Its replicates must be exactly this call's.
  std::optional<DriftState> resumed;
};

/// The last generation, over all replicates.
struct DriftSummary {
  /// Of AA, AB and BB.
  std::array<double, 3> mean_counts{};
  /// The mean of 2pq, and its standard error, which is 0 for one replicate.
  double heterozygosity = 0;
  double standard_error = 0;
  /// Replicates that have only A, only B, and nobody because no parent had any fitness.
  Index fixed = 0;
  Index lost = 0;
  Index extinct = 0;
};

/// Sums up the replicates' last generations. Added in order, their sums do not depend on batches or threads.
class DriftTotals {
 public:
  void add(GenotypeCounts const& last);
  /// The last rows of the replicates that end here.
  void add(DriftRows const& rows);
  void add(DriftTotals const& later);

  DriftSummary summary() const;

 private:
  std::array<double, 3> counts_{};
  Index replicates_ = 0;
  Index fixed_ = 0;
  Index lost_ = 0;
  Index extinct_ = 0;
  /// Of 2pq: the first value, and the sums of the others' differences from it and of their squares.
  double first_ = 0;
  double differences_ = 0;
  double squares_ = 0;
};

using DriftCallback = std::function<void(DriftRows const&)>;

/// Runs the replicates on `space`, and returns when they are done.
/// `on_rows` gets the recorded generations in order, on the calling thread; the rows are valid during the call.
/// Throws an InputError before it starts if an option is wrong.
DriftSummary drift(AnySpace const& space, DriftOptions const& options, DriftCallback const& on_rows = {});

/// Throws the InputError that drift would.
void check_drift_options(DriftOptions const& options);

GenotypeCounts starting_counts(DriftOptions const& options);

/// The offspring of all generations and replicates.
double count_matings(DriftOptions const& options);

/// The exact expectation of 2pq in the last generation, were all fitnesses equal.
double neutral_heterozygosity(DriftOptions const& options);

}  // namespace bitkin

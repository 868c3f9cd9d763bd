#pragma once

#include "core/array/arena.hpp"
#include "worklets/genotype/device_choice.hpp"
#include "worklets/product/arithmetic.hpp"

namespace bitkin::product_detail {

/// An operator's checked arguments and its plan.
struct Task {
  GenotypeSource source;
  GenotypeScaling scaling;
  /// Empty if none is given.
  std::vector<double> frequencies;
  int threads;
  ProductPlan plan;

  /// The bytes of a variant's packed calls or dosages.
  Index row_bytes() const { return plan.uses_dosages ? source.num_samples * Index{sizeof(float)} : source.pitch(); }
  bool reads_in_place() const;
  /// How many variants' dosages are turned into doubles at a time.
  Index unpacked_variants() const;
  /// The pinned memory through which a GPU's data passes.
  Index ring_bytes() const;
};

/// Checks the arguments, and fits the work into memory.
Task make_task(genotype_detail::SpaceFacts const& space, GenotypeSource const& source, ProductOptions const& options);

// The plan measures these layouts on an arena without memory, and the engine builds them.

/// What lives as long as the operator.
struct KeptArrays {
  KeptArrays(Task const& task, detail::Arena& arena);

  std::byte* chunk;
  VariantScale* scales;
};

/// For the first pass.
struct SurveyArrays {
  SurveyArrays(Task const& task, detail::Arena& arena);

  double* given;
  Rows<Integer> squares;
  /// See AddSquares.
  Index segments;
  Rows<Integer> sums;
};

/// For a pass over this many columns.
struct PassArrays {
  PassArrays(Task const& task, Index columns, detail::Arena& arena);

  Rows<double> samples;
  Rows<double> variants;
  /// For hard calls.
  Rows<Integer> of_samples;
  Rows<Integer> of_dosages;
  Rows<Integer> of_missing;
  std::byte* slices;
  /// For dosages.
  double* z;
};

template <class Arrays, class... Arguments>
Index bytes_of(Arguments const&... arguments) {
  detail::Arena arena;
  [[maybe_unused]] Arrays const measured(arguments..., arena);
  return arena.used();
}

}  // namespace bitkin::product_detail

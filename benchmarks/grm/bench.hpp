#pragma once

#include "benchmarks/grm/cohort.hpp"
#include "benchmarks/harness/cases.hpp"

#include <memory>
#include <optional>

namespace bitkin::bench {

enum class Memory { pageable, pinned, device };

/// `tiles` is a float64 triangle that a callback copies together, as the command takes its result.
enum class Result { float32_triangle, float64_triangle, float64_square, tiles };

using Bytes = std::shared_ptr<std::byte>;

/// Touched already, and filled with bytes that read as NaN.
Bytes allocate(Memory memory, Index bytes);
/// Between any two kinds of memory; waits.
void copy_bytes(void* to, void const* from, Index bytes);

/// What the cases of bench_grm share. Data is made when a case first needs it.
struct GrmBench {
  Index samples = 10000;
  Index variants = 1000000;
  bool quick = false;
  /// Device and threads for every case.
  GrmOptions options{GrmMethod::raw};
  /// What those lead to.
  GrmPlan plan;
  Cases cases;

  /// Targets hold for the default size on a GPU.
  double target(double ms) const { return samples == 10000 && variants == 1000000 && plan.gpu >= 0 ? ms : 0; }

  Cohort& cohort(double missing_rate);
  GenotypeSource source_in(Memory memory, double missing_rate);

  /// Times grm from genotypes in one kind of memory to a result in the same kind.
  Trial product(GrmOptions const& chosen, Memory memory, Result result, double missing_rate = 0);

 private:
  std::map<double, Cohort> cohorts_;
  std::map<std::pair<Memory, double>, Bytes> copies_;
};

struct SweepAxes {
  std::vector<std::string> kernels;
  std::vector<std::string> shapes = grm_shapes();
  std::vector<std::string> forms{"pipelined", "naive"};
  std::vector<Index> tiles{512, 768, 1024, 1280, 1536, 1792, 2048};
  std::vector<int> streams{4, 5, 6, 7, 8, 9, 10, 11, 12};
  /// The device memory of which a setting may take 80%; 0 for the GPU's own.
  Index device_bytes = 0;
};

void add_targets(GrmBench& bench);
void add_commands(GrmBench& bench);
void add_inputs(GrmBench& bench);
void add_batch(GrmBench& bench);
void conclude_batch(Cases const& cases);
void add_sweep(GrmBench& bench, SweepAxes const& axes);
/// cuBLAS and the bare link. Only in a build that found cuBLAS.
void add_gpu_baselines(GrmBench& bench);

}  // namespace bitkin::bench

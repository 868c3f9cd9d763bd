#pragma once

#include "benchmarks/grm/cohort.hpp"
#include "benchmarks/harness/cases.hpp"
#include "benchmarks/harness/memory.hpp"

#include <memory>

namespace bitkin::bench {

/// `tiles` is a float64 triangle that a callback assembles from tiles, which is how the command receives its result.
enum class Result { float32_triangle, float64_triangle, float64_square, tiles };

/// The state that the cases of bench_grm share. Data is generated when a case first needs it.
struct GrmBench {
  Index samples = 10000;
  Index variants = 1000000;
  bool quick = false;
  /// The device and threads of every case, and the plan that they lead to.
  GrmOptions options{GrmMethod::raw};
  GrmPlan plan;
  Cases cases;

  /// Targets apply only to the default size on a GPU.
  double target(double ms) const { return samples == 10000 && variants == 1000000 && plan.gpu >= 0 ? ms : 0; }

  Cohort& cohort(CohortShape const& shape);
  GenotypeSource source_in(Memory memory, CohortShape const& shape);

  /// Times grm from genotypes in one kind of memory to a result in the same kind.
  Trial product(GrmOptions const& chosen, Memory memory, Result result, CohortShape const& shape = {});

 private:
  std::map<CohortShape, Cohort> cohorts_;
  std::map<std::pair<Memory, CohortShape>, Bytes> copies_;
};

struct SweepAxes {
  std::vector<std::string> kernels;
  std::vector<std::string> shapes = grm_shapes();
  std::vector<std::string> forms{"pipelined", "naive"};
  std::vector<Index> tiles{512, 768, 1024, 1280, 1536, 1792, 2048};
  std::vector<int> streams{4, 5, 6, 7, 8, 9, 10, 11, 12};
  /// A setting may use 80% of this much device memory; 0 stands for the GPU's actual memory.
  Index device_bytes = 0;
};

void add_targets(GrmBench& bench);
void add_commands(GrmBench& bench);
void add_inputs(GrmBench& bench);
void add_formats(GrmBench& bench);
void add_batch(GrmBench& bench);
void conclude_batch(Cases const& cases);
void add_sweep(GrmBench& bench, SweepAxes const& axes);
/// Adds cuBLAS and the PCIe transfers alone. It is defined only in a build that found cuBLAS.
void add_gpu_baselines(GrmBench& bench);

}  // namespace bitkin::bench

#include "benchmarks/grm/command_files.hpp"
#include "benchmarks/harness/harness.hpp"
#include "benchmarks/product/ld_cases.hpp"
#include "benchmarks/product/reml_trials.hpp"
#include "benchmarks/product/trials.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/devices.hpp>
#include <bitkin/core/pools.hpp>
#include <bitkin/worklets/product.hpp>

namespace bitkin::bench {
namespace {

class ProductProgram final : public Program {
 public:
  void declare(CLI::App& /*app*/) override {}

  std::string add_cases(CLI::App const& /*app*/, CommonFlags const& flags, Cases& cases) override {
    options_.device = flags.device == "cpu"   ? GrmDevice::cpu
                      : flags.device == "gpu" ? GrmDevice::gpu
                                              : GrmDevice::automatic;
    options_.gpu = flags.gpu();
    options_.threads = flags.threads;
    device_ = choose_device(Space(), options_);
    if (device_.gpu >= 0) set_current_gpu(device_.gpu);
    is_quick_ = flags.quick;
    add_products(cases);
    add_pca(cases);
    add_reml(cases);
    options_.gpu = device_.gpu;
    add_ld_cases(cases, options_, is_quick_);
    return describe_machine(device_.device_name, Space::name(), flags.threads);
  }

  void print_conclusions(Cases const& cases) const override {
    for (Case const& peer : cases) {
      for (std::string const name : {"/cublas/", "/plink2/", "/gemma/"}) {
        std::size_t const at = peer.name.find(name);
        if (at == std::string::npos || peer.times_ms.empty()) continue;
        std::string const ours =
            std::string(peer.name).replace(at, name.size(), name == "/cublas/" ? "/gpu/" : "/cpu/");
        if (double const ms = median_ms_of(cases, ours); ms > 0)
          fmt::print("{} is {:.3g} times as fast as {}\n", ours, peer.median_ms() / ms,
                     name.substr(1, name.size() - 2));
      }
    }
  }

 private:
  using Space = Kokkos::DefaultExecutionSpace;

  double target(double ms) const { return is_quick_ || device_.gpu < 0 ? 0 : ms; }

  void add_products(Cases& cases) {
    bool const on_gpu = device_.gpu >= 0;
    Index const samples = is_quick_ ? 601 : on_gpu ? 100000 : 5000;
    Index const variants = is_quick_ ? 2003 : on_gpu ? 100000 : 50000;
    Memory const memory = on_gpu ? Memory::device : Memory::pageable;
    auto const cohort = [this, samples, variants]() -> Cohort const& {
      return cohort_ ? *cohort_ : cohort_.emplace(samples, variants, CohortShape{0.01});
    };
    for (Index const columns : {1, 32}) {
      for (bool const is_transposed : {false, true}) {
        std::string const name =
            fmt::format("{}/{}/{}x{}", is_transposed ? "transposed" : "plain", columns, samples, variants);
        auto const ours = [=, &options = options_] {
          GenotypeOperator const z(Space(), cohort().source(), options);
          return product_trial(cohort(), memory, is_transposed, columns, [=](double const* b, double* c) {
            auto const block = [&](double const* data, Index rows) {
              return DenseBlock{data, false, rows, columns, 1, rows, on_gpu};
            };
            is_transposed ? z.multiply_transposed(1, block(b, samples), 0, block(c, variants))
                          : z.multiply(1, block(b, variants), 0, block(c, samples));
          });
        };
        cases.push_back(
            {(on_gpu ? "product/gpu/" : "product/cpu/") + name, ours, "", "", target(columns == 1 ? 1.5 : 10)});
#ifdef BITKIN_HAS_CUBLAS
        auto const peer = [=, gpu = device_.gpu] {
          trim_pools();
          if (9 * samples * variants > free_gpu_memory(gpu)) throw Skipped("the unpacked genotypes do not fit");
          Bytes const rows = allocate(memory, cohort().bytes());
          copy_bytes(rows.get(), cohort().source().rows, cohort().bytes());
          GenotypeSource const source{samples, variants, reinterpret_cast<std::uint8_t const*>(rows.get()), true};
          return product_trial(cohort(), memory, is_transposed, columns,
                               cublas_product(source, is_transposed, columns));
        };
        if (on_gpu) cases.push_back({"product/cublas/" + name, peer});
#endif
      }
    }
  }

  void add_pca(Cases& cases) const {
    std::string const threads = std::to_string(host_threads(options_.threads));
    auto const add = [&](std::string const& who, Index samples, Index variants, Index populations, Words words,
                         double tolerance) {
      if (is_quick_) std::tie(samples, variants) = std::pair(1100, 2000);
      words.insert(words.end(), {"--threads", threads});
      auto const prepare = [=] {
        return pca_trial(
            std::make_shared<Cohort>(samples, variants, CohortShape{0.01, CohortShape::array, false, populations}),
            words, tolerance);
      };
      std::string const structure = populations == 1 ? "no_structure" : fmt::format("{}_populations", populations);
      cases.push_back({fmt::format("pca/{}/{}/{}x{}", who, structure, samples, variants), prepare,
                       who == "plink2" ? why_no_plink2() : ""});
    };
    for (Index const populations : {25, 1}) {
      if (device_.gpu < 0) break;
      add("gpu", 500000, 100000, populations,
          {bitkin_command(), "pca", "--pcs", "20", "--device", std::to_string(device_.gpu)}, 1e-5);
      cases.back().target_ms = populations > 1 ? target(10000) : 0;
    }
    for (Index const populations : {12, 1}) {
      add("cpu", 5000, 50000, populations, {bitkin_command(), "pca", "--device", "cpu"}, 1e-5);
      add("plink2", 5000, 50000, populations, {"plink2", "--mac", "1", "--seed", "1", "--pca", "10", "approx"}, 0.1);
    }
  }

  void add_reml(Cases& cases) const {
    int const threads = host_threads(options_.threads);
    auto const add = [&](std::string const& who, std::string const& solver, Index samples, Index variants, double ms) {
      if (is_quick_) std::tie(samples, variants) = std::pair(1100, 2000);
      Words const words{bitkin_command(), "reml",
                        "--solver",       solver,
                        "--threads",      std::to_string(threads),
                        "--device",       who == "gpu" ? std::to_string(device_.gpu) : "cpu"};
      auto const prepare = [=] {
        Cohort const cohort(samples, variants, CohortShape{0.01});
        return who == "gemma" ? gemma_trial(cohort, threads) : reml_trial(cohort, words);
      };
      cases.push_back({fmt::format("reml/{}/{}/{}x{}", who, solver, samples, variants), prepare,
                       who == "gemma" ? why_no_gemma() : "", "", target(ms)});
    };
    if (device_.gpu >= 0) {
      add("gpu", "exact", 20000, 50000, 8000);
      add("gpu", "iterative", 500000, 100000, 30000);
    }
    add("cpu", "exact", 5000, 50000, 0);
    add("cpu", "iterative", 5000, 50000, 0);
    add("gemma", "exact", 5000, 50000, 0);
  }

  ProductOptions options_;
  DeviceChoice device_;
  bool is_quick_ = false;
  std::optional<Cohort> cohort_;
};

}  // namespace
}  // namespace bitkin::bench

int main(int argc, char** argv) {
  return bitkin::bench::run_program<bitkin::bench::ProductProgram>(
      "bench_product", "Times products of packed genotypes with dense blocks, and the analyses that use them.", argc,
      argv);
}

// Relationship and LD matrices, and products with the genotypes. Dense results go where the genotypes or blocks are.

#include "python/native/conversions.hpp"

#include <bitkin/worklets/grm/compute.hpp>
#include <bitkin/worklets/ld.hpp>
#include <bitkin/worklets/product.hpp>

namespace bitkin::python {
namespace {

using product_detail::Product;

void run_grm(Call& call, Genotypes const& genotypes, GrmMethod method, GrmOutput const& output, Index cpu_memory = 0) {
  auto options = call.options<GrmOptions>();
  options.method = method;
  if (cpu_memory > 0 && !choose_device(space(), options).on_device) options.host_memory = cpu_memory;
  // A search for pairs surveys them by itself, and would be slower with this.
  options.survey = !output.pairs;
  GenotypeSource source = genotypes.data.genotypes;
  if (method == GrmMethod::king) {
    io::use_hard_calls(call, source, "KING");
    if (!source.on_device) io::require_defined_kinship(source, call.threads(), "use the method gcta or vanraden");
  }
  GrmSummary const summary = grm(space(), source, output, options);
  call.note("Computed the matrix on {}.", summary.plan.device_name);
  io::report_grm(call, method, genotypes.data, summary);
}

nb::object dense(Call& call, Genotypes const& genotypes, GrmMethod method, bool is_float, Index cpu_memory) {
  Index const n = genotypes.data.genotypes.num_samples;
  return without_gil([&] {
           NewArray square(fmt::format("the relationships of {} samples", n), shape_of(n, n),
                           is_float ? nb::dtype<float>() : nb::dtype<double>(), genotypes.gpu);
           run_grm(call, genotypes, method, {GrmLayout::square, square.data(), is_float, n, genotypes.gpu >= 0},
                   cpu_memory);
           return square;
         })
      .to_python();
}

/// The rows, columns and values of the lower triangle.
nb::tuple sparse(Call& call, Genotypes const& genotypes, GrmMethod method, double cutoff) {
  std::vector<GrmPair> pairs;
  without_gil([&] {
    run_grm(call, genotypes, method, grm_pairs(cutoff, [&](GrmPair const* more, Index count) {
              require_room_for_pairs(pairs.size() + count);
              pairs.insert(pairs.end(), more, more + count);
            }));
  });
  return nb::make_tuple(array_of(pairs, &GrmPair::row), array_of(pairs, &GrmPair::column),
                        array_of(pairs, &GrmPair::value));
}

nb::object correlations(Call& call, Genotypes const& genotypes, LdStatistic statistic, bool nonfounders) {
  io::FilteredData const& data = genotypes.data;
  Index const m = data.genotypes.num_variants;
  return without_gil([&] {
           NewArray square(fmt::format("the correlations of {} variants", m), shape_of(m, m), nb::dtype<double>(),
                           genotypes.gpu);
           ld_matrix(space(), io::samples_for_ld(call, data.genotypes, data.pedigree, nonfounders, 2), statistic,
                     square.data<double>(), call.options<LdOptions>());
           return square;
         })
      .to_python();
}

struct Operator {
  GenotypeOperator z;
  std::shared_ptr<void const> memory;
};

Operator make_operator(Call& call, Genotypes const& genotypes, GenotypeScaling scaling) {
  ProductOptions options(scaling);
  static_cast<DeviceOptions&>(options) = call.device();
  return {{space(), genotypes.data.genotypes, options}, genotypes.memory};
}

nb::object multiply(Operator const& own, Product product, AnyArray const& block) {
  bool const is_float = block.dtype() == nb::dtype<float>();
  if (!is_float && block.dtype() != nb::dtype<double>()) throw InputError("the block must be of float32 or float64");
  Index const rows = product == Product::transposed ? own.z.num_variants() : own.z.num_samples();
  auto const columns = static_cast<Index>(block.shape(1));
  return without_gil([&] {
           int const gpu = wait_for(block);
           NewArray result("the products", shape_of(rows, columns), block.dtype(), gpu);
           DenseBlock const b{block.data(),    is_float, static_cast<Index>(block.shape(0)), columns, block.stride(0),
                              block.stride(1), gpu >= 0};
           DenseBlock const c{result.data(), is_float, rows, columns, columns, 1, gpu >= 0};
           product == Product::plain        ? own.z.multiply(1, b, 0, c)
           : product == Product::transposed ? own.z.multiply_transposed(1, b, 0, c)
                                            : own.z.multiply_grm(1, b, 0, c);
           return result;
         })
      .to_python();
}

}  // namespace

void bind_matrices(nb::module_& module) {
  nb::enum_<GrmMethod>(module, "Method")
      .value("gcta", GrmMethod::gcta)
      .value("plink", GrmMethod::plink)
      .value("vanraden", GrmMethod::vanraden)
      .value("centered", GrmMethod::centered)
      .value("raw", GrmMethod::raw)
      .value("king", GrmMethod::king);
  nb::enum_<LdStatistic>(module, "Statistic").value("r2", LdStatistic::r2).value("r", LdStatistic::r);
  nb::enum_<GenotypeScaling>(module, "Scaling")
      .value("standardized", GenotypeScaling::standardized)
      .value("centered", GenotypeScaling::centered)
      .value("raw", GenotypeScaling::raw);
  nb::enum_<Product>(module, "Product")
      .value("plain", Product::plain)
      .value("transposed", Product::transposed)
      .value("grm", Product::grm);
  nb::class_<Operator>(module, "Operator").def("multiply", multiply);
  module.def("make_operator", make_operator, nb::call_guard<nb::gil_scoped_release>());
  module.def("grm", dense);
  module.def("sparse_grm", sparse);
  module.def("ld_matrix", correlations);
}

}  // namespace bitkin::python

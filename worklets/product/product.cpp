#include "worklets/product/portable_back_end.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/worklets/product.hpp>

namespace bitkin {
namespace {

using namespace product_detail;

std::unique_ptr<Engine> make_engine(AnySpace const& space, Task task) {
#ifdef BITKIN_HAS_CUDA
  if (uses_tensor_cores(task.plan.kernel)) return make_cuda_engine(std::move(task));
#endif
  if (task.plan.uses_dosages || uses_simd(task.plan.kernel)) return make_host_engine(std::move(task));
  AnySpace const where = task.plan.on_device || space.on_host() ? space : Kokkos::DefaultHostExecutionSpace();
  return where.visit([&](auto const& instance) -> std::unique_ptr<Engine> {
    return std::make_unique<EngineOn<PortableBackEnd<std::decay_t<decltype(instance)>>>>(std::move(task), instance);
  });
}

}  // namespace

ProductPlan plan_product(AnySpace const& space, GenotypeSource const& genotypes, ProductOptions const& options) {
  return make_task(genotype_detail::facts_of(space), genotypes, options).plan;
}

GenotypeOperator::GenotypeOperator(AnySpace const& space, GenotypeSource const& genotypes,
                                   ProductOptions const& options)
    : space_(space), num_samples_(genotypes.num_samples) {
  ScopedRegion const region("bitkin::product::prepare");
  Task task = make_task(genotype_detail::facts_of(space), genotypes, options);
  space.fence("bitkin::product::inputs");
  engine_ = make_engine(space, std::move(task));
}

ProductSummary const& GenotypeOperator::summary() const { return engine_->summary; }

void GenotypeOperator::run(Product product, double alpha, DenseBlock const& b, double beta, DenseBlock const& c) const {
  genotype_detail::ArgumentCheck const require{"GenotypeOperator"};
  ProductPlan const& plan = summary().plan;
  auto const check = [&](char name, DenseBlock const& block, bool is_of_variants) {
    Index const rows = is_of_variants ? num_variants() : num_samples();
    require(block.rows == rows && block.columns == b.columns && block.columns >= 0,
            "{} is {} x {}; expected {} x {}, with a row for each {}", name, block.rows, block.columns, rows, b.columns,
            is_of_variants ? "variant" : "sample");
    if (block.rows * block.columns == 0) return;
    require(block.data != nullptr, "{} has no memory", name);
    require(!block.on_device || (plan.on_device && (plan.gpu < 0 || gpu_holding(block.data) == plan.gpu)),
            "{} is in the memory of a device other than {}, which computes", name, plan.device_name);
  };
  check('B', b, product == Product::plain);
  check('C', c, product == Product::transposed);
  require(b.data != c.data || b.rows * b.columns == 0 ||
              (product == Product::grm && b.row_stride == c.row_stride && b.column_stride == c.column_stride),
          "B and C begin at the same address; give C memory of its own");
  ScopedRegion const region("bitkin::product");
  space_.fence("bitkin::product::inputs");
  engine_->multiply(product, alpha, b, beta, c);
}

}  // namespace bitkin

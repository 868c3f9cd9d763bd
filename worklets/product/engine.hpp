#pragma once

#include "worklets/product/plan.hpp"

#include <memory>

namespace bitkin::product_detail {

class Engine {
 public:
  Engine() = default;
  Engine(Engine const&) = delete;
  Engine& operator=(Engine const&) = delete;
  virtual ~Engine() = default;

  /// The blocks have been checked.
  virtual void multiply(Product product, double alpha, DenseBlock const& b, double beta, DenseBlock const& c) = 0;

  ProductSummary summary;
};

std::unique_ptr<Engine> make_host_engine(Task task);
std::unique_ptr<Engine> make_cuda_engine(Task task);

}  // namespace bitkin::product_detail

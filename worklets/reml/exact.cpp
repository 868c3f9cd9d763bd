#include "worklets/reml/exact.hpp"

#include "core/dense/large.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/errors.hpp>

#include <cmath>
#include <numeric>

namespace bitkin::reml_detail {
namespace {

using dense::LargeMatrix;
using dense::transposed;
using Vector = std::vector<double>;

/// The number of samples whose reliabilities are computed at a time.
constexpr Index reliability_columns = 1024;

/// Unphenotyped samples come in batches, because the lower triangle of each also has its pairs with one another.
Index batch_size(Index phenotyped, Index num_samples) { return min(max(phenotyped, 2048), num_samples - phenotyped); }

double sum_of(Vector const& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

class ExactSolver {
 public:
  ExactSolver(Relationships const& relationships, FixedEffects const& fixed, int gpu, RemlOptions const& options,
              RemlResult& result)
      : relationships_(relationships),
        fixed_(fixed),
        options_(options),
        result_(result),
        n_(fixed.size()),
        count_(relationships.matrices),
        algebra_(dense::LargeAlgebra::make(gpu, options.threads)),
        columns_(algebra_->upload(fixed.columns())),
        projector_(algebra_->allocate(n_, n_)) {
    for (Index k = 0; k < count_; ++k)
      matrices_.push_back(algebra_->allocate(n_, max(n_, batch_size(n_, relationships.num_samples))));
  }

  void run() {
    for (Index k = 0; k < count_; ++k) load(k);
    Likelihood const likelihood = [this](Vector const& variances) { return evaluate(variances); };
    std::optional<Maximum> null;
    if (count_ > 1) null = maximize(likelihood, fixed_, count_, 1, options_);
    Maximum const maximum = maximize(likelihood, fixed_, count_, 0, options_);
    static_cast<RemlVariances&>(result_) = summarize(maximum, fixed_, options_);
    if (null) result_.null_log_likelihood = null->evaluation.log_likelihood;
    if (maximum.met_indefinite && !maximum.is_on_boundary.back()) {
      Vector halved = maximum.variances;
      halved.back() /= 2;
      if (!evaluate(halved)) {
        result_.is_on_boundary.back() = maximum.variances.back() < 3 * negligible * fixed_.variance();
        result_.is_nearly_indefinite = !result_.is_on_boundary.back();
      }
    }
    if (variances_ != maximum.variances) evaluate(maximum.variances);
    result_.fixed_effects = fixed_.estimates(least_squares_);
    result_.projected_phenotypes = OwnedMatrix(least_squares_.projected).release();
    predict_all();
  }

 private:
  Matrix matrix(Index k) const { return matrices_[k].with_columns({0, n_}); }

  /// Puts each delivered row's entries for the phenotyped samples into a column, and returns the rows' diagonal.
  Vector receive(Index k, std::vector<std::int32_t> const& samples, Index first_row,
                 Relationships::Take const& inspect = {}) const {
    Vector diagonal(samples.size() - first_row);
    relationships_.deliver(k, samples, first_row, [&](GrmTile const& tile) {
      for (Index row = max(tile.rows.begin, tile.columns.begin); row < min(tile.rows.end, tile.columns.end); ++row)
        diagonal[row - first_row] = tile(row, row);
      Range const columns{tile.columns.begin, min(tile.columns.end, n_)};
      if (columns.size() <= 0) return;
      algebra_->copy({const_cast<double*>(tile.values), columns.size(), tile.rows.size(), tile.columns.size()},
                     matrices_[k].block(columns, {tile.rows.begin - first_row, tile.rows.end - first_row}));
      if (inspect) inspect(tile);
    });
    return diagonal;
  }

  void load(Index k) {
    // The largest entry before each row's diagonal, and its column.
    std::vector<std::pair<double, Index>> nearest(n_, {-HUGE_VAL, 0});
    auto const find_nearest = [&](GrmTile const& tile) {
      for_each_piece(tile.rows, 64, options_.threads, [&](Range rows) {
        for (Index row = max(rows.begin, tile.columns.begin + 1); row < rows.end; ++row) {
          double const* const first = &tile(row, tile.columns.begin);
          double const* const most = std::max_element(first, first + tile.length_in_triangle(row - 1));
          nearest[row] = std::max(nearest[row], {*most, tile.columns.begin + (most - first)});
        }
      });
    };
    Vector const diagonal = receive(k, fixed_.samples(), 0, k == 0 ? find_nearest : Relationships::Take());
    algebra_->mirror(matrix(k));
    for (Index row = 1; row < n_; ++row) {
      auto const [value, column] = nearest[row];
      if (value > 0 && 2 * value > 0.98 * (diagonal[row] + diagonal[column]))
        result_.duplicates.emplace_back(fixed_.samples()[row], fixed_.samples()[column]);
    }
  }

  /// Leaves P in projector_.
  std::optional<Evaluation> evaluate(Vector const& variances) {
    if (options_.progress) options_.progress(1 - std::pow(0.8, ++evaluations_));
    variances_.clear();
    for (Index k = 0; k < count_; ++k) algebra_->add(variances[k], matrix(k), k == 0 ? 0 : 1, projector_);
    algebra_->add_to_diagonal(variances.back(), projector_);
    std::optional<double> const log_determinant = algebra_->invert(projector_);
    if (!log_determinant) return std::nullopt;

    Index const q = columns_.columns - 1;
    LargeMatrix const solved = symmetric_product(projector_, columns_);
    std::optional<LeastSquares> fit = fixed_.fit(algebra_->download(solved));
    if (!fit) return std::nullopt;
    least_squares_ = std::move(*fit);
    LargeMatrix const weighted = algebra_->allocate(n_, q);
    algebra_->gemm(1, solved.with_columns({0, q}), algebra_->upload(least_squares_.covariance), 0, weighted);
    algebra_->gemm(-1, weighted, transposed(solved.with_columns({0, q})), 1, projector_);
    variances_ = variances;
    return derivatives(*log_determinant);
  }

  Evaluation derivatives(double log_determinant) {
    // Column k is matrix k times P y.
    LargeMatrix const working = algebra_->allocate(n_, count_ + 1);
    algebra_->copy(least_squares_.projected, working.column(count_));
    for (Index k = 0; k < count_; ++k)
      algebra_->gemm(1, transposed(matrix(k)), working.column(count_), 0, working.column(k));
    working_ = algebra_->download(working);

    dense::TallAlgebra const& tall = fixed_.algebra();
    Evaluation found;
    found.quadratic = tall.inner(fixed_.rest(), least_squares_.projected)(0, 0);
    found.log_likelihood = -(log_determinant + least_squares_.log_determinant + found.quadratic) / 2;
    found.information = tall.inner(working_, algebra_->download(symmetric_product(projector_, working)));
    found.score = tall.inner(working_, least_squares_.projected).release();
    for (Index k = 0; k <= count_; ++k) {
      double const trace = sum_of(k < count_ ? algebra_->column_products(projector_, matrix(k))
                                             : algebra_->download(projector_.diagonal()).release());
      found.score[k] = (found.score[k] - trace) / 2;
      for (Index j = 0; j <= count_; ++j) found.information(j, k) /= 2;
    }
    return found;
  }

  LargeMatrix symmetric_product(Matrix const& a, Matrix const& b) const {
    LargeMatrix product = algebra_->allocate(b.rows, b.columns);
    algebra_->gemm(1, transposed(a), b, 0, product);
    return product;
  }

  void predict_all() {
    Index const all = relationships_.num_samples;
    result_.breeding_values.resize(all);
    result_.reliabilities.resize(all);
    std::vector<Vector> diagonals;
    for (Index k = 0; k < count_; ++k) {
      diagonals.push_back(algebra_->download(matrix(k).diagonal()).release());
      for (double& value : result_.genetic_values.emplace_back(&working_(0, k), &working_(0, k) + n_))
        value *= variances_[k];
    }
    predict(fixed_.samples(), diagonals);

    std::vector<std::int32_t> others;
    for (std::int32_t s = 0; s < all; ++s) {
      if (!std::binary_search(fixed_.samples().begin(), fixed_.samples().end(), s)) others.push_back(s);
    }
    for (Index first = 0; first < all - n_; first += batch_size(n_, all)) {
      std::vector<std::int32_t> const batch(others.begin() + first,
                                            others.begin() + min(first + batch_size(n_, all), all - n_));
      std::vector<std::int32_t> samples = fixed_.samples();
      samples.insert(samples.end(), batch.begin(), batch.end());
      for (Index k = 0; k < count_; ++k) diagonals[k] = receive(k, samples, n_);
      predict(batch, diagonals);
    }
  }

  /// The matrices have a column for each of these samples. With c its genetic covariance with the phenotyped, the
  /// prediction is c' P y, and has the variance c' P c.
  void predict(std::vector<std::int32_t> const& samples, std::vector<Vector> const& diagonals) {
    Range const all{0, static_cast<Index>(samples.size())};
    Matrix const covariances = matrices_[0].with_columns(all);
    for (Index k = 0; k < count_; ++k)
      algebra_->add(variances_[k], matrices_[k].with_columns(all), k == 0 ? 0 : 1, covariances);
    LargeMatrix const product = algebra_->allocate(all.size(), 1);
    algebra_->gemm(1, transposed(covariances), algebra_->upload(least_squares_.projected), 0, product);
    OwnedMatrix const values = algebra_->download(product);
    for (Index piece = 0; piece < ceil_div(all.size(), reliability_columns); ++piece) {
      Range const some = piece_of(all, reliability_columns, piece);
      Matrix const own = covariances.with_columns(some);
      Vector const explained = algebra_->column_products(own, symmetric_product(projector_, own));
      for (Index i = some.begin; i < some.end; ++i) {
        double variance = 0;
        for (Index k = 0; k < count_; ++k) variance += variances_[k] * diagonals[k][i];
        result_.breeding_values[samples[i]] = values(i, 0);
        result_.reliabilities[samples[i]] = variance > 0 ? explained[i - some.begin] / variance : 0;
      }
    }
  }

  Relationships const& relationships_;
  FixedEffects const& fixed_;
  RemlOptions const& options_;
  RemlResult& result_;
  Index n_;
  Index count_;
  std::unique_ptr<dense::LargeAlgebra> algebra_;
  LargeMatrix columns_;
  std::vector<LargeMatrix> matrices_;
  int evaluations_ = 0;

  /// These belong to the last evaluation. If it failed, variances_ is empty.
  Vector variances_;
  LargeMatrix projector_;
  LeastSquares least_squares_;
  OwnedMatrix working_;
};

}  // namespace

Index exact_bytes(Index phenotyped, Index covariates, Index num_samples, Index matrices) {
  Index const columns = phenotyped + matrices * max(phenotyped, batch_size(phenotyped, num_samples)) +
                        4 * (covariates + matrices + 2) + reliability_columns;
  return Index{sizeof(double)} * phenotyped * columns + dense::LargeAlgebra::bytes_to_invert(phenotyped);
}

void solve_exactly(Relationships const& relationships, FixedEffects const& fixed, int gpu, RemlOptions const& options,
                   RemlResult& result) {
  ExactSolver(relationships, fixed, gpu, options, result).run();
}

}  // namespace bitkin::reml_detail

#pragma once

#include <bitkin/io/detail/part.hpp>
#include <bitkin/io/plink.hpp>
#include <bitkin/io/write_queue.hpp>
#include <bitkin/worklets/grm/output.hpp>

namespace bitkin::io {

enum class GrmFormat {
  grm_bin,   ///< GCTA's PREFIX.grm.bin, .grm.N.bin and .grm.id.
  rel,       ///< plink2's PREFIX.rel or .rel.bin, and .rel.id.
  npy,       ///< The float64 square PREFIX.npy, and PREFIX.id.
  sparse,    ///< GCTA's PREFIX.grm.sp and .grm.id.
  kin0,      ///< plink2's table PREFIX.kin0, for the king method only.
  king,      ///< plink2's PREFIX.king or .king.bin, and .king.id: as rel, but a triangle has no diagonal.
  csv,       ///< The square PREFIX.csv, with the IDs as its header and first column.
  triplets,  ///< PREFIX.triplets, with the row, column and value of each entry of the lower triangle, and PREFIX.id.
};

enum class Encoding { text, float64, float32 };

inline constexpr double default_sparse_cutoff = 0.05;

struct GrmFileFormat {
  GrmFileFormat(GrmFormat chosen = GrmFormat::grm_bin) : format(chosen) {}

  GrmFormat format;
  /// For rel and king.
  GrmLayout layout = GrmLayout::triangle;
  Encoding encoding = Encoding::text;
  /// For sparse and kin0. By default, sparse uses default_sparse_cutoff and kin0 keeps every pair.
  std::optional<double> cutoff;
  /// Added to the diagonal, after any cutoff was applied.
  double ridge = 0;
  /// Whether the files are for inverse_grm, which adds the ridge itself. Their prefix is PREFIX.inv.
  bool is_inverse = false;

  bool lists_pairs() const { return format == GrmFormat::sparse || format == GrmFormat::kin0; }
  bool is_plink2_matrix() const { return format == GrmFormat::rel || format == GrmFormat::king; }
  bool is_square() const {
    return format == GrmFormat::npy || format == GrmFormat::csv || (is_plink2_matrix() && layout == GrmLayout::square);
  }
  bool is_text_matrix() const {
    return format == GrmFormat::csv || format == GrmFormat::triplets ||
           (is_plink2_matrix() && encoding == Encoding::text);
  }
  bool is_float32() const {
    return format == GrmFormat::grm_bin || (is_plink2_matrix() && encoding == Encoding::float32);
  }
};

/// Throws an InputError if the format cannot hold the method's result, is given a cutoff that it does not use, or
/// cannot be split as `part` requires.
void check_format(GrmFileFormat const& format, GrmMethod method, Part part = {});

/// Describes the files of a matrix or of one part. The caller creates them, and may fill them in several calls of grm.
class GrmFileSet {
 public:
  /// `samples` must outlive this object and the outputs that it returns.
  GrmFileSet(std::string const& prefix, GrmFileFormat const& format, GrmMethod method,
             std::vector<SampleId> const& samples, Index num_variants, Part part = {});

  /// The rows of this part, split as by plink2's --parallel.
  Range rows() const { return rows_; }

  /// The files that receive the rows.
  std::vector<PlannedFile> const& of_rows() const { return of_rows_; }
  /// Returns an output that writes after the headers of `files`, which correspond to of_rows(). Growing files must
  /// receive their rows in order.
  GrmOutput output(std::vector<OutputFile*> const& files, WriteQueue& queue, int threads) const;
  /// An output of the same shape that writes nothing, for plan_grm.
  GrmOutput outline() const;
  /// The byte ranges that these rows occupy in each fixed-size file.
  std::vector<Range> places_of(Range rows) const;
  /// The minimum capacity of the WriteQueue for this GrmOptions::tile.
  Index min_queue(Index tile) const;

  /// The files that are written last: the IDs, and a text square.
  std::vector<PlannedFile> const& closing() const { return closing_; }
  void close(OutputFile const& first_of_rows, std::vector<OutputFile*> const& files, int threads) const;

  /// The ID file of the whole matrix, whichever part writes it. Empty for kin0 and csv.
  std::string const& id_path() const { return id_path_; }
  /// Whether the ID file already exists with different contents.
  bool changes_ids() const;
  /// The matrix in another format that shares the ID file, such as PREFIX.grm.sp for PREFIX.grm.bin. May be empty.
  std::string const& sibling() const { return sibling_; }

 private:
  Index side() const { return static_cast<Index>(samples_.size()); }
  Index value_bytes() const;
  bool has_counts() const;
  int digits() const;
  double cutoff() const;
  void plan_matrix(std::string const& prefix, Part part);
  void plan_pairs(std::string const& prefix, Part part);

  GrmFileFormat format_;
  GrmMethod method_;
  std::vector<SampleId> const& samples_;
  Index num_variants_;
  Range rows_;
  std::vector<PlannedFile> of_rows_;
  std::vector<PlannedFile> closing_;
  std::string id_path_;
  std::string sibling_;
};

/// Adds the format's files to `files` and returns the output that fills them. Pass it to a single call of grm, with the
/// same `options` and all rows, and then commit `files`. Both `files` and `samples` must outlive the output.
GrmOutput grm_to_files(OutputFiles& files, std::string const& prefix, GrmFileFormat const& format,
                       std::vector<SampleId> const& samples, Index num_variants, GrmOptions const& options);

}  // namespace bitkin::io

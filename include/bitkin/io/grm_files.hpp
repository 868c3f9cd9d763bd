#pragma once

#include <bitkin/io/detail/part.hpp>
#include <bitkin/io/plink.hpp>
#include <bitkin/io/write_queue.hpp>
#include <bitkin/worklets/grm/output.hpp>

namespace bitkin::io {

enum class GrmFormat {
  grm_bin,  ///< GCTA's PREFIX.grm.bin, .grm.N.bin and .grm.id.
  rel,      ///< plink2's PREFIX.rel or .rel.bin, and .rel.id.
  npy,      ///< The float64 square PREFIX.npy, and PREFIX.id.
  sparse,   ///< GCTA's PREFIX.grm.sp and .grm.id.
  kin0,     ///< plink2's table PREFIX.kin0, for king alone.
  king,     ///< plink2's PREFIX.king or .king.bin, and .king.id: as rel, but a triangle has no diagonal.
};

enum class Encoding { text, float64, float32 };

inline constexpr double default_sparse_cutoff = 0.05;

struct GrmFileFormat {
  GrmFileFormat(GrmFormat chosen = GrmFormat::grm_bin) : format(chosen) {}

  GrmFormat format;
  /// For rel and king.
  GrmLayout layout = GrmLayout::triangle;
  Encoding encoding = Encoding::text;
  /// For sparse and kin0. Without one, sparse takes default_sparse_cutoff and kin0 every pair.
  std::optional<double> cutoff;

  bool lists_pairs() const { return format == GrmFormat::sparse || format == GrmFormat::kin0; }
  bool is_plink2_matrix() const { return format == GrmFormat::rel || format == GrmFormat::king; }
  bool is_square() const { return format == GrmFormat::npy || (is_plink2_matrix() && layout == GrmLayout::square); }
  bool is_text_matrix() const { return is_plink2_matrix() && encoding == Encoding::text; }
  bool is_float32() const {
    return format == GrmFormat::grm_bin || (is_plink2_matrix() && encoding == Encoding::float32);
  }
};

/// Throws an InputError if the format cannot hold the method's result, has no use for a cutoff that it is given, or
/// cannot be split and `part` asks for that.
void check_format(GrmFileFormat const& format, GrmMethod method, Part part = {});

/// The files of a matrix or of one part of it, for a caller who makes them and may write their rows in several goes.
class GrmFileSet {
 public:
  /// `samples` must outlive it and its outputs.
  GrmFileSet(std::string const& prefix, GrmFileFormat const& format, GrmMethod method,
             std::vector<SampleId> const& samples, Index num_variants, Part part = {});

  /// A part's are those of plink2's --parallel.
  Range rows() const { return rows_; }

  /// The files that rows go to.
  std::vector<PlannedFile> const& of_rows() const { return of_rows_; }
  /// Writes to them, in that order and after their headers. Growing files must get their rows in order.
  GrmOutput output(std::vector<OutputFile*> const& files, WriteQueue& queue, int threads) const;
  /// As that output, for plan_grm, but it writes nothing.
  GrmOutput outline() const;
  /// The bytes that these rows fill in each file that does not grow.
  std::vector<Range> places_of(Range rows) const;
  /// The least capacity of the queue, with the options' tile.
  Index min_queue(Index tile) const;

  /// The files that are written last: the IDs, and a text square.
  std::vector<PlannedFile> const& closing() const { return closing_; }
  void close(OutputFile const& first_of_rows, std::vector<OutputFile*> const& files, int threads) const;

  /// Of the whole matrix, whichever part writes it; empty for kin0.
  std::string const& id_path() const { return id_path_; }
  /// Whether that file is there already with other contents.
  bool changes_ids() const;
  /// The matrix of another format that those IDs would name too, as PREFIX.grm.sp is to PREFIX.grm.bin; or empty.
  std::string const& sibling() const { return sibling_; }

 private:
  Index side() const { return static_cast<Index>(samples_.size()); }
  Index value_bytes() const;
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

/// Adds the format's files to `files` and returns the output that fills them. Pass that to one call of grm, with the
/// same `options` and all rows; then commit `files`. They and `samples` must outlive the output.
GrmOutput grm_to_files(OutputFiles& files, std::string const& prefix, GrmFileFormat const& format,
                       std::vector<SampleId> const& samples, Index num_variants, GrmOptions const& options);

}  // namespace bitkin::io

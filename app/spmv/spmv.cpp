// `bitkin spmv` reproduces the console output and the log of CUSP's SpMV benchmark, and adds a few lines.

#include "app/batch/signals.hpp"
#include "app/cli/reporter.hpp"
#include "app/spmv/kernels.hpp"
#include "core/system/limits.hpp"

#include <bitkin/io/matrix_market.hpp>
#include <bitkin/io/stored_grm.hpp>

#include <CLI/CLI.hpp>

#include <charconv>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <optional>

namespace bitkin::app {
namespace {

constexpr char const* log_path = "benchmark_output.log";

struct SpmvFlags {
  std::optional<std::string> file;
  std::string value_type = "float";
  std::optional<std::string> y_path;
  Index repeats = 0;
};

SparseEntries poisson(int side) {
  SparseEntries matrix{Index{side} * side, Index{side} * side};
  for (int row = 0; row < matrix.num_rows; ++row) {
    if (row >= side) matrix.add(row, row - side, -1);
    if (row % side > 0) matrix.add(row, row - 1, -1);
    matrix.add(row, row, 4);
    if (row % side < side - 1) matrix.add(row, row + 1, -1);
    if (row < matrix.num_rows - side) matrix.add(row, row + side, -1);
  }
  return matrix;
}

/// Percent-encodes control characters and the characters in `also`.
std::string escaped(std::string const& name, std::string_view also) {
  std::string text;
  for (char const c : name) {
    auto const byte = static_cast<unsigned char>(c);
    bool const is_plain = std::iscntrl(byte) == 0 && also.find(c) == std::string_view::npos;
    text += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return text;
}

void check_limits(SparseEntries const& matrix, Index value_bytes, SpmvDevice const& device) {
  if (matrix.size() > sparse_max_side) {
    throw InputError("the matrix has {} entries; this command's limit is {}", matrix.size(), sparse_max_side);
  }
  // The working memory holds CSR plus the largest other format or the first sort's scratch, x and y, and a few numbers
  // per row during conversions.
  Index const entry = 4 + value_bytes;
  Index const working = 4 * entry * matrix.size() + (20 + value_bytes) * matrix.num_rows + entry * matrix.num_columns;
  Index const checking = 16 * matrix.size() + (36 + value_bytes) * matrix.num_rows + value_bytes * matrix.num_columns;
  std::string const what =
      fmt::format("the {} entries of a {} by {} matrix", matrix.size(), matrix.num_rows, matrix.num_columns);
  require_memory(what, static_cast<double>(checking + (device.gpu < 0 ? working : 0)));
  if (device.gpu >= 0) require_memory(what, static_cast<double>(working), device.gpu);
}

/// Prints a line as each kernel finishes, and collects the log and the summary for the end of the run.
class Results {
 public:
  Results(SpmvFlags const& flags, SparseEntries const& matrix, Index value_bytes)
      : operations_(2 * static_cast<double>(matrix.size())),
        min_bytes_((4 + value_bytes) * matrix.size() + 4 * (matrix.num_rows + 1) +
                   value_bytes * (matrix.num_rows + matrix.num_columns)),
        log_(fmt::format("file={} rows={} cols={} nonzeros={}\n", escaped(flags.file.value_or(""), " =%"),
                         matrix.num_rows, matrix.num_columns, matrix.size())) {}

  void add(KernelResult const& result) {
    double const gflops = giga_rate(operations_, result);
    double const gbytes = giga_rate(result.bytes, result);
    print(fmt::format("\t{:<20}: {:8.4f} ms ( {:5.2f} GFLOP/s {:5.1f} GB/s) [L2 error {:f}]\n", result.name,
                      1e3 * result.seconds, gflops, gbytes, result.l2_error));
    if (!result.mismatch.empty()) {
      mismatches_ += fmt::format("{}{}: {}", mismatches_.empty() ? "" : "; ", result.name, result.mismatch);
      return;
    }
    correct_.push_back(result);
    log_ += fmt::format("kernel={} gflops={:.6f} gbytes={:.6f} msec={:.6f}\n", result.name, gflops, gbytes,
                        1e3 * result.seconds);
  }

  void print_min_traffic() const {
    print(fmt::format("\nGB/s by the least possible CSR traffic, {} bytes a product:\n", min_bytes_));
    for (KernelResult const& result : correct_)
      print(fmt::format("  {:<20} {:8.1f}\n", result.name, giga_rate(static_cast<double>(min_bytes_), result)));
  }

  std::string const& log() const { return log_; }
  std::string const& mismatches() const { return mismatches_; }

 private:
  static double giga_rate(double count, KernelResult const& result) {
    return result.seconds == 0 ? 0 : count / result.seconds / 1e9;
  }

  double operations_;
  Index min_bytes_;
  std::string log_;
  std::string mismatches_;
  std::vector<KernelResult> correct_;
};

/// The log is opened before the work starts, and gets a matrix's lines in one write, so that jobs can share it.
class Log {
 public:
  Log() : file_(std::fopen(log_path, "a"), std::fclose) {
    if (!file_) throw InputError("cannot append to {}: {}; run in a writable folder", log_path, std::strerror(errno));
  }

  void append(std::string const& text) {
    bool const written = std::fputs(text.c_str(), file_.get()) >= 0;
    if (std::fclose(file_.release()) != 0 || !written)
      throw Error("cannot append to {}: {}", log_path, std::strerror(errno));
  }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// Values are written as doubles, so that a float reads back exactly in either precision.
template <class Scalar>
void write_values(io::OutputFile& file, std::vector<Scalar> const& values) {
  std::string text;
  for (double const value : values) {
    std::array<char, 32> digits{};
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), std::isnan(value) ? NAN : value).ptr) +=
        '\n';
    if (text.size() > 1 << 20) file.append(std::exchange(text, {}));
  }
  file.append(text);
}

/// The PREFIX of PREFIX.grm.sp or PREFIX.grm.sp.gz, and nothing for another name.
std::optional<std::string> sparse_grm_prefix(std::string const& path) {
  std::size_t const stem = path.rfind(".grm.sp");
  if (stem == std::string::npos || (path.substr(stem) != ".grm.sp" && path.substr(stem) != ".grm.sp.gz"))
    return std::nullopt;
  return path.substr(0, stem);
}

SparseEntries read_input(Reporter& reporter, SpmvFlags const& flags, int threads) {
  if (!flags.file) return poisson(512);
  std::string const& path = *flags.file;
  io::MarketFile file;
  if (std::optional<std::string> const prefix = sparse_grm_prefix(path)) {
    bool const gzipped = std::filesystem::path(path).extension() == ".gz";
    file.entries = io::read_sparse_grm(*prefix, gzipped).entries;
  } else if (std::filesystem::path const name(path); name.extension() == ".bin" && name.stem().extension() == ".grm") {
    throw InputError("{} is a dense matrix; bitkin grm --format sparse writes a .grm.sp", path);
  } else {
    file = io::read_matrix_market(path, threads);
  }
  for (std::string const& warning : file.warnings) reporter.warn(warning);
  auto const overflows = [](double value) { return std::isfinite(value) && std::isinf(static_cast<float>(value)); };
  if (flags.value_type == "float" && std::any_of(file.entries.values.begin(), file.entries.values.end(), overflows)) {
    reporter.warn("some values are too large for float and become inf; use --value_type=double.");
  }
  return std::move(file.entries);
}

void check_y_path(SpmvFlags const& flags) {
  namespace fs = std::filesystem;
  if (flags.y_path->empty()) throw InputError("--write-y needs a file's name");
  std::string const matrix = flags.file.value_or(log_path);
  std::vector<std::string> others{matrix, log_path};
  if (std::optional<std::string> const prefix = sparse_grm_prefix(matrix)) others.push_back(*prefix + ".grm.id");
  for (std::string const& other : others) {
    std::error_code ignored;
    fs::path const resolved = fs::weakly_canonical(fs::absolute(*flags.y_path), ignored);
    if (!resolved.empty() && resolved == fs::weakly_canonical(fs::absolute(other, ignored), ignored))
      throw InputError("--write-y would replace {}; choose another name", other);
  }
}

template <class Scalar>
void run_spmv(SpmvFlags const& flags, CommonFlags const& common) {
  Reporter reporter(common);
  if (flags.y_path) check_y_path(flags);
  SpmvDevice const device = spmv_device(common);
  SparseEntries const matrix = read_input(reporter, flags, common.threads);
  check_limits(matrix, sizeof(Scalar), device);
  defer_signals();
  io::OutputFiles files;
  io::OutputFile* const y_file = flags.y_path ? &files.add(*flags.y_path) : nullptr;
  remove_on_signal(files);
  Log log;

  std::string const source =
      flags.file ? fmt::format("Read matrix ({})", escaped(*flags.file, "")) : "Generated matrix (poisson5pt)";
  print(fmt::format("\nComputing SpMV with '{}' values.\n\nRunning on {}\n\n{} with shape ({},{}) and {} entries\n\n",
                    flags.value_type, device.description, source, matrix.num_rows, matrix.num_columns, matrix.size()));
  Results results(flags, matrix, sizeof(Scalar));
  std::string notes;
  SpmvListener<Scalar> listener;
  listener.on_result = [&](KernelResult const& result) { results.add(result); };
  listener.on_refusal = [&](std::string const& format, FillError const& error) {
    if (format == "DIA" || format == "ELL") print(fmt::format("\tRefusing to convert to {} format\n", format));
    notes += fmt::format("{} is left out: it would take {} slots.\n", format, error.slots());
  };
  listener.on_plan = [&](SpmvPlanSummary const& summary, std::vector<Scalar> const& y) {
    notes += fmt::format("The plan uses {}.", describe(summary));
    if (y_file != nullptr) write_values(*y_file, y);
  };
  run_spmv_kernels(common, matrix, flags.repeats, listener);
  results.print_min_traffic();
  reporter.note(notes);

  finish_despite_signals();
  log.append(results.log());
  if (!results.mismatches().empty()) throw Error("wrong results, which are not logged: " + results.mismatches());
  files.commit();
}

}  // namespace

Subcommand add_spmv(CLI::App& app, BatchJob& /*job*/) {
  auto const flags = std::make_shared<SpmvFlags>();
  CLI::App* const parser = app.add_subcommand(
      "spmv", "Check and time sparse matrix-vector products in every format, as CUSP's benchmark does");
  parser
      ->add_option(
          "FILE", flags->file,
          "A Matrix Market file or a .grm.sp, plain or gzipped [the 5-point Poisson matrix of a 512 x 512 grid]")
      ->type_name("");
  parser->add_option("--value_type", flags->value_type, "The precision [float]")
      ->type_name("")
      ->check(CLI::IsMember({"float", "double"}));
  parser->add_option("--write-y", flags->y_path, "Save the plan's A x for x[i] = (i mod 21) - 10, one value per line")
      ->type_name("FILE");
  parser
      ->add_option("--repeats", flags->repeats, "Products timed for each kernel [as many as take 3 s, from 100 to 500]")
      ->type_name("N")
      ->transform(without_leading_zeros)
      ->check(CLI::Range(1, 1000000).description(""));
  parser->footer(
      fmt::format("Results are also appended to {}.\n\nExamples:\n  bitkin spmv\n  bitkin spmv matrix.mtx "
                  "--value_type=double --write-y y.txt",
                  log_path));
  return {parser, Subcommand::Kind::plain, [flags](CommonFlags const& common) {
            flags->value_type == "float" ? run_spmv<float>(*flags, common) : run_spmv<double>(*flags, common);
          }};
}

}  // namespace bitkin::app

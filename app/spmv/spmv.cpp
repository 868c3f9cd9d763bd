// CUSP's SpMV benchmark: the same lines on the console and in its log, and a few more.

#include "app/batch/signals.hpp"
#include "app/cli/reporter.hpp"
#include "app/spmv/kernels.hpp"
#include "core/system/limits.hpp"

#include <bitkin/io/matrix_market.hpp>

#include <CLI/CLI.hpp>

#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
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

/// With %XX for control characters, and for those in `also`.
std::string escaped(std::string const& name, std::string_view also) {
  std::string text;
  for (char const c : name) {
    auto const byte = static_cast<unsigned char>(c);
    bool const is_plain = std::iscntrl(byte) == 0 && also.find(c) == std::string_view::npos;
    text += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return text;
}

void require_room(SparseEntries const& matrix, Index value_bytes, SpmvDevice const& device) {
  if (matrix.size() > sparse_max_side) {
    throw InputError("the matrix has {} entries; this command's limit is {}", matrix.size(), sparse_max_side);
  }
  // CSR and the widest other format, or the first sort; x and y; and for each row a few numbers while converting.
  Index const entry = 4 + value_bytes;
  Index const working = 4 * entry * matrix.size() + (20 + value_bytes) * matrix.num_rows + entry * matrix.num_columns;
  Index const checking = 16 * matrix.size() + (36 + value_bytes) * matrix.num_rows + value_bytes * matrix.num_columns;
  std::string const what =
      fmt::format("the {} entries of a {} by {} matrix", matrix.size(), matrix.num_rows, matrix.num_columns);
  require_memory(what, static_cast<double>(checking + (device.gpu < 0 ? working : 0)));
  if (device.gpu >= 0) require_memory(what, static_cast<double>(working), device.gpu);
}

/// Prints a line for each kernel as it ends, and keeps what comes after the last.
class Results {
 public:
  Results(SpmvFlags const& flags, SparseEntries const& matrix, Index value_bytes)
      : operations_(2 * static_cast<double>(matrix.size())),
        min_bytes_((4 + value_bytes) * matrix.size() + 4 * (matrix.num_rows + 1) +
                   value_bytes * (matrix.num_rows + matrix.num_columns)),
        log_(fmt::format("file={} rows={} cols={} nonzeros={}\n", escaped(flags.file.value_or(""), " =%"),
                         matrix.num_rows, matrix.num_columns, matrix.size())) {}

  void add(KernelResult const& result) {
    double const gflops = billions_a_second(operations_, result);
    double const gbytes = billions_a_second(result.bytes, result);
    std::printf("\t%-20s: %8.4f ms ( %5.2f GFLOP/s %5.1f GB/s) [L2 error %f]\n", result.name.c_str(),
                1e3 * result.seconds, gflops, gbytes, result.l2_error);
    std::fflush(stdout);
    if (!result.fault.empty()) {
      faults_ += fmt::format("{}{}: {}", faults_.empty() ? "" : "; ", result.name, result.fault);
      return;
    }
    right_.push_back(result);
    log_ += fmt::format("kernel={} gflops={:.6f} gbytes={:.6f} msec={:.6f}\n", result.name, gflops, gbytes,
                        1e3 * result.seconds);
  }

  void print_least_traffic() const {
    std::printf("\nGB/s by the least possible CSR traffic, %s bytes a product:\n", std::to_string(min_bytes_).c_str());
    for (KernelResult const& result : right_)
      std::printf("  %-20s %8.1f\n", result.name.c_str(), billions_a_second(static_cast<double>(min_bytes_), result));
  }

  std::string const& log() const { return log_; }
  std::string const& faults() const { return faults_; }

 private:
  static double billions_a_second(double count, KernelResult const& result) {
    return result.seconds == 0 ? 0 : count / result.seconds / 1e9;
  }

  double operations_;
  Index min_bytes_;
  std::string log_;
  std::string faults_;
  std::vector<KernelResult> right_;
};

/// Opened before the work, and given a matrix's lines in one write, so that jobs may share it.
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

/// As doubles, so that a float's exact value is read back in either precision.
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

SparseEntries read_input(Reporter& reporter, SpmvFlags const& flags, int threads) {
  if (!flags.file) return poisson(512);
  io::MarketFile file = io::read_matrix_market(*flags.file, threads);
  for (std::string const& warning : file.warnings) reporter.warn(warning);
  auto const overflows = [](double value) { return std::isfinite(value) && std::isinf(static_cast<float>(value)); };
  if (flags.value_type == "float" && std::any_of(file.entries.values.begin(), file.entries.values.end(), overflows)) {
    reporter.warn("some values are too large for float and become inf; use --value_type=double.");
  }
  return std::move(file.entries);
}

void require_own_path(SpmvFlags const& flags) {
  namespace fs = std::filesystem;
  if (flags.y_path->empty()) throw InputError("--write-y needs a file's name");
  for (std::string const& other : {flags.file.value_or(log_path), std::string(log_path)}) {
    std::error_code ignored;
    fs::path const resolved = fs::weakly_canonical(fs::absolute(*flags.y_path), ignored);
    if (!resolved.empty() && resolved == fs::weakly_canonical(fs::absolute(other, ignored), ignored))
      throw InputError("--write-y would replace {}; choose another name", other);
  }
}

template <class Scalar>
void run_spmv(SpmvFlags const& flags, CommonFlags const& common) {
  Reporter reporter(common);
  if (flags.y_path) require_own_path(flags);
  SpmvDevice const device = spmv_device(common);
  SparseEntries const matrix = read_input(reporter, flags, common.threads);
  require_room(matrix, sizeof(Scalar), device);
  defer_signals();
  io::OutputFiles files;
  io::OutputFile* const y_file = flags.y_path ? &files.add(*flags.y_path) : nullptr;
  remove_on_signal(files);
  Log log;

  std::string const source =
      flags.file ? fmt::format("Read matrix ({})", escaped(*flags.file, "")) : "Generated matrix (poisson5pt)";
  std::fputs(
      fmt::format("\nComputing SpMV with '{}' values.\n\nRunning on {}\n\n{} with shape ({},{}) and {} entries\n\n",
                  flags.value_type, device.description, source, matrix.num_rows, matrix.num_columns, matrix.size())
          .c_str(),
      stdout);
  Results results(flags, matrix, sizeof(Scalar));
  std::string notes;
  SpmvListener<Scalar> listener;
  listener.on_result = [&](KernelResult const& result) { results.add(result); };
  listener.on_refusal = [&](std::string const& format, FillError const& error) {
    if (format == "DIA" || format == "ELL") std::printf("\tRefusing to convert to %s format\n", format.c_str());
    notes += fmt::format("{} is left out: it would take {} slots.\n", format, error.slots());
  };
  listener.on_plan = [&](SpmvPlanSummary const& summary, std::vector<Scalar> const& y) {
    notes += fmt::format("The plan uses {}.", describe(summary));
    if (y_file != nullptr) write_values(*y_file, y);
  };
  run_spmv_kernels(common, matrix, flags.repeats, listener);
  results.print_least_traffic();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw Error("cannot write to the standard output");
  reporter.note(notes);

  finish_despite_signals();
  log.append(results.log());
  if (!results.faults().empty()) throw Error("wrong results, which are not logged: " + results.faults());
  files.commit();
}

}  // namespace

Subcommand add_spmv(CLI::App& app, BatchJob& /*job*/) {
  auto const flags = std::make_shared<SpmvFlags>();
  CLI::App* const parser = app.add_subcommand(
      "spmv", "Check and time sparse matrix-vector products in every format, as CUSP's benchmark does");
  parser
      ->add_option("FILE", flags->file,
                   "A Matrix Market file, plain or gzipped [the 5-point Poisson matrix of a 512 x 512 grid]")
      ->type_name("");
  parser->add_option("--value_type", flags->value_type, "The precision [float]")
      ->type_name("")
      ->check(CLI::IsMember({"float", "double"}));
  parser->add_option("--write-y", flags->y_path, "Save the plan's A x for x[i] = (i mod 21) - 10, a value a line")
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

#pragma once

#include "app/batch/batch_flags.hpp"
#include "app/cli/command.hpp"

#include <bitkin/core/index.hpp>

#include <CLI/CLI.hpp>

#include <optional>
#include <string>
#include <vector>

namespace bitkin::app {

/// Adds options to one group of the help.
struct FlagGroup {
  CLI::App& parser;
  char const* title;

  template <class Value>
  CLI::Option* add(char const* name, char const* value_name, Value& value, std::string const& help) const {
    CLI::Option* const option = parser.add_option(name, value, help)->type_name(value_name)->group(title);
    return std::is_integral_v<Value> ? option->transform(without_leading_zeros) : option;
  }

  /// `read` receives the value's text. If it throws an InputError, the message is prefixed with the flag's name.
  CLI::Option* add_text(char const* name, char const* value_name, std::function<void(std::string const&)> const& read,
                        std::string const& help) const;
  CLI::Option* add_number(char const* name, char const* value_name, std::optional<double>& value,
                          std::string const& help, char const* implicit_value = nullptr) const;
  CLI::Option* add_between(char const* name, char const* value_name, double& value, double min_value, double max_value,
                           std::string const& help) const;
  /// Also accepts scientific notation, such as 1e12.
  CLI::Option* add_count(char const* name, char const* value_name, Index& value, Index min_value, Index max_value,
                         std::string const& help) const;
  CLI::Option* add_flag(char const* name, bool& value, char const* help) const;

  CLI::Option* add_bfile(std::string& prefix, char const* help) const;
  CLI::Option* add_output_prefix(std::string& prefix, char const* help) const;
  /// Adds --chr-set and the species flags.
  void add_species(int& autosomes) const;
  /// Draws a random `seed` now, as the default.
  CLI::Option* add_seed(std::uint64_t& seed) const;
  /// Leaves the default as it is.
  CLI::Option* add_seed(std::uint64_t& seed, char const* help) const;
  /// Adds --parallel, which splits these items, and --no-mpi.
  void add_sharing(BatchFlags& flags, char const* items) const;
  void add_no_mpi() const;
  void add_checkpoints(BatchFlags& flags) const;
  void add_no_sync(bool& no_sync) const;
};

inline std::string check_file_name(std::string const& path) { return path.empty() ? "the file's name is empty" : ""; }

/// Returns a check that a prefix is not the name of one of its files.
std::function<std::string(std::string const&)> prefix_check(std::vector<std::string> extensions);

/// These parsers throw an InputError for invalid text.
double number_from(std::string_view text);
double number_between(std::string_view text, double min_value, double max_value);
Index count_between(std::string_view text, Index min_value, Index max_value);
/// Splits a list of `count` items, or any number if it is 0. `expected` describes the list in the error message.
std::vector<std::string> items_of(std::string const& text, char separator, std::size_t count, char const* expected);

}  // namespace bitkin::app

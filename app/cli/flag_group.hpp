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

  /// `read` gets the value's text, and may throw an InputError, which the flag's name is put before.
  CLI::Option* add_text(char const* name, char const* value_name, std::function<void(std::string const&)> const& read,
                        std::string const& help) const;
  CLI::Option* add_number(char const* name, char const* value_name, std::optional<double>& value,
                          std::string const& help, char const* if_bare = nullptr) const;
  CLI::Option* add_between(char const* name, char const* value_name, double& value, double least, double most,
                           std::string const& help) const;
  /// Also as 1e12.
  CLI::Option* add_count(char const* name, char const* value_name, Index& value, Index least, Index most,
                         std::string const& help) const;
  CLI::Option* add_flag(char const* name, bool& value, char const* help) const;

  CLI::Option* add_bfile(std::string& prefix, char const* help) const;
  CLI::Option* add_output_prefix(std::string& prefix, char const* help) const;
  /// --chr-set and the names of species.
  void add_species(int& autosomes) const;
  /// Draws `seed` now, for the case that the flag is not given.
  CLI::Option* add_seed(std::uint64_t& seed) const;
  /// --parallel, which splits these items, and --no-mpi.
  void add_sharing(BatchFlags& flags, char const* items) const;
  void add_checkpoints(BatchFlags& flags) const;
};

inline std::string check_file_name(std::string const& path) { return path.empty() ? "the file's name is empty" : ""; }

/// These throw an InputError.
double number_from(std::string_view text);
double number_between(std::string_view text, double least, double most);
Index count_between(std::string_view text, Index least, Index most);
/// `count` is 0 for any number of them; `expected` describes the whole.
std::vector<std::string> items_of(std::string const& text, char separator, std::size_t count, char const* expected);

}  // namespace bitkin::app

#pragma once

#include "io/genotypes/dosages.hpp"

#include <bitkin/io/genotypes.hpp>

#include <filesystem>

namespace bitkin::io {

/// The arguments of open_genotypes.
struct Reading {
  Input const& input;
  int threads;
  Scratch scratch;

  double hard_call_threshold() const { return input.hard_call_threshold.value_or(default_hard_call_threshold); }

  /// The same with the scratch memory divided among several files.
  Reading shared_by(std::size_t files) const {
    return {input, threads, {scratch.beside, scratch.memory / static_cast<Index>(files)}};
  }
};

/// Whether file number `number` of several may stay open. The usual limit is 1,024 open files per process.
inline bool stays_open(std::size_t number) { return number < 128; }

/// The path without a final .gz, .bgz or .zst.
std::filesystem::path without_compression(std::string const& path);
std::string map_path_of(Input const& input);

/// The files that open_genotypes would read.
std::vector<std::string> files_of(Input const& input);

// The readers behind open_genotypes.
Dataset read_file_sets(Reading const& reading);
Dataset read_ped(Reading const& reading);
Dataset read_vcfs(Reading const& reading);
Dataset read_bgens(Reading const& reading);
Dataset read_table(Reading const& reading);

}  // namespace bitkin::io

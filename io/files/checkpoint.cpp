#include "io/files/checkpoint.hpp"

#include "io/files/checksum.hpp"
#include "io/text/lines.hpp"

#include <filesystem>

namespace bitkin::io {
namespace {

constexpr std::string_view banner = "bitkin checkpoint, format ";

std::string short_line(std::istream& file) {
  char line[64] = {};
  file.getline(line, sizeof line);
  return line;
}

/// The first setting that differs, as it is there and here. One that only one side lists is "not given" on the other.
std::optional<std::pair<Setting, Setting>> first_mismatch(Settings const& there, Settings const& here) {
  auto const find = [](Settings const& all, std::string const& name) {
    auto const found = std::find_if(all.begin(), all.end(), [&](Setting const& own) { return own.name == name; });
    return found == all.end() ? Setting{name, "not given"} : *found;
  };
  for (Settings const* const listed : {&here, &there}) {
    for (Setting const& one : *listed) {
      std::pair both(find(there, one.name), find(here, one.name));
      if (both.first.value != both.second.value) return both;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string_view Unpacker::take(std::size_t count, std::size_t each) {
  if (count > rest_.size() / each) throw InputError("a checkpoint's record ends too soon");
  std::string_view const taken = rest_.substr(0, count * each);
  rest_.remove_prefix(taken.size());
  return taken;
}

std::string_view Unpacker::take_counted(std::size_t each) {
  std::size_t count = 0;
  get(count);
  return take(count, each);
}

std::string packed_settings(Settings const& settings) {
  Packer pack;
  for (Setting const& setting : settings) pack(setting.name, setting.value);
  return pack.bytes();
}

Settings unpacked_settings(std::string_view bytes) {
  Settings settings;
  for (Unpacker unpack(bytes); !unpack.is_done();) {
    Setting& setting = settings.emplace_back();
    unpack(setting.name, setting.value);
  }
  return settings;
}

std::string first_difference(Settings const& there, Settings const& here) {
  auto const mismatch = first_mismatch(there, here);
  if (!mismatch) return "";
  auto const& [other, own] = *mismatch;
  return starts_with(own.value, "#") || starts_with(other.value, "#")
             ? own.name
             : fmt::format("{} ({} there, {} here)", own.name, other.value, own.value);
}

std::string how_to_match(Settings const& there, Settings const& here) {
  auto const mismatch = first_mismatch(there, here);
  if (!mismatch) return "";
  auto const& [other, own] = *mismatch;
  if (!own.advice.empty()) return "; " + own.advice;
  return starts_with(own.name, "--") && number_in(other.value)
             ? fmt::format("; {} {} resumes it", own.name, other.value)
             : "";
}

CheckpointWriter::CheckpointWriter(std::string const& path, CheckpointHead const& head,
                                   PartialFileOptions const& partial_options)
    : file_(files_.add(path, partial_options)) {
  std::string const settings = packed_settings(head.settings);
  file_.append(fmt::format("{}{}\n{}\n", banner, checkpoint_format, head.tag));
  file_.append(packed(settings, head.progress.size()));
  file_.append(head.progress);
}

void CheckpointWriter::append(void const* data, Index bytes) {
  file_.append({static_cast<char const*>(data), static_cast<std::size_t>(bytes)});
}

void CheckpointWriter::seal() {
  file_.append(packed(file_.written()));
  file_.sync();
}

CheckpointReader::CheckpointReader(std::string path) : path_(std::move(path)) {
  require_readable(path_);
  file_.open(path_, std::ios::binary);
  std::string const first = short_line(file_);
  if (!starts_with(first, banner)) throw refusal("it is damaged, or is no checkpoint of bitkin's");
  if (std::string const format = first.substr(banner.size()); format != std::to_string(checkpoint_format))
    throw refusal(fmt::format("it has format {}, and this bitkin reads {}", quoted_text(format), checkpoint_format));
  head_.tag = short_line(file_);
  std::streampos const records = file_.tellg();

  Index const length = static_cast<Index>(std::filesystem::file_size(path_)) - Index{sizeof(Written)};
  std::uint64_t const checksum = checksum_of(file_.seekg(0), length);
  Written sealed;
  read(&sealed, sizeof sealed);
  if (sealed.appended != length || sealed.checksum != checksum) throw refusal("it is damaged: its checksum is wrong");

  file_.seekg(records);
  auto const record = [&] {
    Index size = 0;
    read(&size, sizeof size);
    if (size < 0 || size > length) throw refusal("it is damaged: a record is longer than the file");
    std::string bytes(size, '\0');
    read(bytes.data(), size);
    return bytes;
  };
  head_.settings = unpacked_settings(record());
  head_.progress = record();
}

std::string CheckpointReader::tag_in(std::string const& path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return "";
  std::ifstream file(path);
  return starts_with(short_line(file), banner) ? short_line(file) : "";
}

void CheckpointReader::read(void* data, Index bytes) {
  if (!file_.read(static_cast<char*>(data), bytes)) throw refusal("it is damaged: it ends too soon");
}

InputError checkpoint_refusal(std::string const& path, std::string const& why) {
  return InputError("cannot resume from {}: {}; --force in place of --resume starts afresh", path, why);
}

}  // namespace bitkin::io

// Runs the fuzzer's checks on each file of a folder.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>

extern "C" int LLVMFuzzerTestOneInput(std::uint8_t const* data, std::size_t size);

int main(int argc, char** argv) {
  try {
    int replayed = 0;
    for (auto const& entry : std::filesystem::directory_iterator(argc == 2 ? argv[1] : "")) {
      std::cout << entry.path() << std::endl;
      std::ifstream file(entry.path(), std::ios::binary);
      std::string const bytes(std::istreambuf_iterator<char>(file), {});
      LLVMFuzzerTestOneInput(reinterpret_cast<std::uint8_t const*>(bytes.data()), bytes.size());
      ++replayed;
    }
    return replayed > 0 ? 0 : 1;
  } catch (std::exception const& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

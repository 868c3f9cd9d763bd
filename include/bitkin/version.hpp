#pragma once

namespace bitkin {

// CMakeLists.txt reads the version from this line.
inline constexpr char const* version = "0.2.0";

}  // namespace bitkin

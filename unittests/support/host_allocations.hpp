#pragma once

#include <bitkin/core/index.hpp>

namespace bitkin::test {

/// Calls so far of the form of operator new that bitkin takes its working memory from.
Index aligned_host_allocations();

}  // namespace bitkin::test

#pragma once

// Genetic drift at one locus. See docs/simulation.md.

#include <bitkin/core/any_space.hpp>
#include <bitkin/core/errors.hpp>
#include <bitkin/worklets/drift/types.hpp>

#pragma once

#include <gmock/gmock.h>

#include "tests/support/process.hpp"

namespace executor::test {

inline void PrintTo(const Finished& finished, std::ostream* out) {  // NOLINT(readability-identifier-naming)
    *out << "status " << finished.status << " and the output\n" << finished.output;
}

/// Matches a Finished with this status, whose output has all the texts.
template <class... Texts>
auto ends_with(int status, const Texts&... texts) {
    return testing::AllOf(testing::Field(&Finished::status, status),
                          testing::Field(&Finished::output, testing::HasSubstr(texts))...);
}

}  // namespace executor::test

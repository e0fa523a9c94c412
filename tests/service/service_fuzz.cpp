#include "tests/service/parsers.hpp"

/// FUZZED is one of the functions in parsers.hpp.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
#ifdef FUZZED
    executor::test::parsers::FUZZED({data, size});
#else
    executor::test::parsers::transports({data, size});
#endif
    return 0;
}

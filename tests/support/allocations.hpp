#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace executor::test {

/// Counts every call of malloc and its kin, operator new included, on some threads of this process. One at a time.
class AllocationWatch {
public:
    /// False under a sanitizer, which has replaced the allocator already.
    [[nodiscard]] static bool is_possible() noexcept;

    explicit AllocationWatch(std::vector<std::string> thread_names);
    AllocationWatch(const AllocationWatch&) = delete;
    AllocationWatch& operator=(const AllocationWatch&) = delete;
    ~AllocationWatch();

    /// Only the threads that have allocated.
    [[nodiscard]] std::map<std::string, std::uint64_t> counts() const;

private:
    std::vector<std::string> names_;
};

}  // namespace executor::test

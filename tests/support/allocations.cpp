#include "tests/support/allocations.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>

#include "tests/support/threads.hpp"

namespace {

struct Watched {
    std::atomic<pid_t> thread{0};
    std::atomic<std::uint64_t> count{0};
};

std::array<Watched, 16> watched;

[[maybe_unused]] void note_allocation() noexcept {
    if (watched[0].thread == 0) return;
    const pid_t self = ::gettid();
    for (Watched& entry : watched) {
        if (entry.thread == self) ++entry.count;
    }
}

}  // namespace

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
bool executor::test::AllocationWatch::is_possible() noexcept { return false; }
#else
bool executor::test::AllocationWatch::is_possible() noexcept { return true; }

// NOLINTBEGIN(*-reserved-identifier, readability-*): these are glibc's names
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* memory, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

void* malloc(std::size_t size) noexcept {
    note_allocation();
    return __libc_malloc(size);
}

void* calloc(std::size_t count, std::size_t size) noexcept {
    note_allocation();
    return __libc_calloc(count, size);
}

void* realloc(void* memory, std::size_t size) noexcept {
    note_allocation();
    return __libc_realloc(memory, size);
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
    note_allocation();
    return __libc_memalign(alignment, size);
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept { return memalign(alignment, size); }

int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
    *memory = memalign(alignment, size);
    return *memory == nullptr ? ENOMEM : 0;
}
}
// NOLINTEND(*-reserved-identifier, readability-*)
#endif

namespace executor::test {

AllocationWatch::AllocationWatch(std::vector<std::string> thread_names) : names_{std::move(thread_names)} {
    for (std::size_t i = 0; i < names_.size(); ++i) {
        watched.at(i).count = 0;
        watched.at(i).thread = thread_named(names_[i]);
    }
}

AllocationWatch::~AllocationWatch() {
    for (Watched& entry : watched) entry.thread = 0;
}

std::map<std::string, std::uint64_t> AllocationWatch::counts() const {
    std::map<std::string, std::uint64_t> counts;
    for (std::size_t i = 0; i < names_.size(); ++i) {
        if (watched.at(i).count != 0) counts[names_[i]] = watched.at(i).count;
    }
    return counts;
}

}  // namespace executor::test

#include "src/core/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

namespace executor {

std::size_t page_size() noexcept { return static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)); }

Pages::Pages(std::size_t bytes) : memory_{nullptr, Unmap{round_up(std::max<std::size_t>(bytes, 1), page_size())}} {
    void* memory = ::mmap(nullptr, memory_.get_deleter().size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc{};
    memory_.reset(static_cast<std::byte*>(memory));
}

void Pages::Unmap::operator()(std::byte* memory) const noexcept { ::munmap(memory, size); }

}  // namespace executor

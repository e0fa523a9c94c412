#include "src/core/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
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

std::vector<MappedRange> mapped_ranges() {
    std::vector<MappedRange> ranges;
    std::ifstream maps{"/proc/self/maps"};
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    std::string rights;
    std::string rest;
    for (char dash = 0; maps >> std::hex >> begin >> dash >> end >> rights && std::getline(maps, rest);) {
        ranges.push_back({{reinterpret_cast<std::byte*>(begin), end - begin},  // NOLINT(*-no-int-to-ptr)
                          rights.starts_with("rw"),
                          rest.substr(std::min(rest.find('/'), rest.size()))});
    }
    return ranges;
}

MappedRange mapping_around(const void* address) {
    for (const MappedRange& range : mapped_ranges()) {
        if (address >= range.pages.data() && address < range.pages.data() + range.pages.size()) return range;
    }
    return {};
}

}  // namespace executor

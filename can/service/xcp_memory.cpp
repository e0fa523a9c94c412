#include "can/service/xcp_memory.hpp"

#include <utility>

#include "can/service/parameter_bytes.hpp"

namespace executor::can::xcp {
namespace {

/// Among `count` objects whose blocks begin at `first`.
std::optional<std::size_t> object_at(std::uint32_t address, std::uint32_t first, std::size_t count) noexcept {
    const std::size_t index = (address - first) / detail::xcp_block;
    return address >= first && index < count ? std::optional{index} : std::nullopt;
}

}  // namespace

bool Memory::read(std::uint32_t address, std::size_t size, std::vector<std::uint8_t>& bytes) {
    const std::size_t offset = address % detail::xcp_block;
    std::vector<std::uint8_t> made;
    Bytes object;
    std::optional<bool> validity;
    if (const auto text = object_at(address, detail::xcp_version_address, texts_.size())) {
        object = made = {texts_[*text].begin(), texts_[*text].end()};
    } else if (const auto topic = object_at(address, detail::xcp_topics_address, topics_.size())) {
        const ISamples::Sample sample = topics_[*topic]->sample();
        object = sample.bytes;
        validity = sample.is_valid;
    } else if (const auto index = object_at(address, detail::xcp_parameters_address, config_.parameters.size())) {
        append_parameter(made, ecu_.parameter(config_.parameters[*index]).present.value, std::endian::little);
        object = made;
    }
    if (size == 0 || offset + size > object.size() + (validity ? 1 : 0)) return false;
    Packer{bytes}.bytes(object.subspan(offset, std::min(size, object.size() - offset)));
    if (offset + size > object.size()) bytes.push_back(validity == true ? 1 : 0);
    return true;
}

Refusal Memory::write(std::uint32_t address, Bytes bytes) {
    std::vector<std::uint8_t> given = std::exchange(partial_, {});
    if (address != partial_end_) given.clear();
    const auto index = object_at(address, detail::xcp_parameters_address, config_.parameters.size());
    if (std::vector<std::uint8_t> present; !read(address, bytes.size(), present)) return Refusal::access_denied;
    if (!index) return Refusal::write_protected;

    const OwnedValue present = ecu_.parameter(config_.parameters[*index]).present;
    const std::size_t element = layout_of(present.value).element_size;
    const std::size_t offset = address % detail::xcp_block - given.size();
    if (offset % element != 0) return Refusal::out_of_range;
    Packer{given}.bytes(bytes);
    const auto whole = static_cast<std::ptrdiff_t>(given.size() / element * element);
    if (whole > 0) {
        std::vector<std::uint8_t> all;
        append_parameter(all, present.value, std::endian::little);
        std::copy_n(given.begin(), whole, &all[offset]);
        const auto value = parameter_from(all, present.value, std::endian::little);
        if (!value || !ecu_.tune(config_.parameters[*index], value->value, "XCP")) return Refusal::out_of_range;
    }
    partial_.assign(given.begin() + whole, given.end());
    partial_end_ = address + static_cast<std::uint32_t>(bytes.size());
    return Refusal::none;
}

}  // namespace executor::can::xcp

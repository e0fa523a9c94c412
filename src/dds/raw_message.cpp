#include "src/dds/raw_message.hpp"

#include <cstring>
#include <span>

#include <dds/ddsi/q_radmin.h>

#include "src/core/memory.hpp"

namespace executor::dds {
namespace {

const RawMessage& raw(const ddsi_serdata* data) { return *static_cast<const RawMessage*>(data); }

RawMessage* make_message(const ddsi_sertype* type, ddsi_serdata_kind kind, std::string bytes) {
    auto* const message = new RawMessage{{}, std::move(bytes)};
    ddsi_serdata_init(message, type, kind);
    message->hash = type->serdata_basehash;
    return message;
}

/// Cyclone shows no sample's number, and counts no loss by the sample. It is at this place in both DATA and
/// DATA_FRAG, which have been put in this machine's byte order.
std::uint64_t sequence_of(const nn_rdata& fragment) {
    constexpr std::size_t offset = 16;
    std::array<std::uint32_t, 2> halves{};
    if (fragment.submsg_zoff == 0) return 0;
    std::memcpy(halves.data(), NN_RMSG_PAYLOADOFF(fragment.rmsg, NN_RDATA_SUBMSG_OFF(&fragment)) + offset,
                sizeof halves);
    return std::uint64_t{halves[0]} << 32U | halves[1];
}

ddsi_serdata* from_fragments(const ddsi_sertype* type, ddsi_serdata_kind kind, const nn_rdata* first,
                             std::size_t size) try {
    std::string bytes;
    bytes.reserve(size);
    // They are in order, and may overlap.
    for (const nn_rdata* part = first; part != nullptr && part->min <= bytes.size(); part = part->nextfrag) {
        const std::size_t end = std::min<std::size_t>(part->maxp1, size);
        const auto* const payload =
            reinterpret_cast<const char*>(NN_RMSG_PAYLOADOFF(part->rmsg, NN_RDATA_PAYLOAD_OFF(part)));
        if (end > bytes.size()) bytes.append(payload + (bytes.size() - part->min), end - bytes.size());
    }
    RawMessage* const message = make_message(type, kind, std::move(bytes));
    message->sequence = sequence_of(*first);
    return message;
} catch (const std::bad_alloc&) {
    return nullptr;  // the next sample shows the gap
}

ddsi_serdata* from_parts(const ddsi_sertype* type, ddsi_serdata_kind kind, ddsrt_msg_iovlen_t count,
                         const ddsrt_iovec_t* parts, std::size_t /*size*/) {
    std::string bytes;
    for (const ddsrt_iovec_t& part : std::span{parts, count})
        bytes.append(static_cast<const char*>(part.iov_base), part.iov_len);
    return make_message(type, kind, std::move(bytes));
}

ddsi_serdata* make_key(const ddsi_sertype* type) { return make_message(type, SDK_KEY, {0, 1, 0, 0}); }

/// It has no key, and no form but its bytes.
const ddsi_serdata_ops message_operations = []() noexcept {
    ddsi_serdata_ops ops{};
    ops.eqkey = [](auto, auto) { return true; };
    ops.get_size = [](auto data) { return static_cast<std::uint32_t>(raw(data).bytes.size()); };
    ops.from_ser = from_fragments;
    ops.from_ser_iov = from_parts;
    ops.from_keyhash = [](auto type, auto) { return make_key(type); };
    ops.from_sample = [](auto type, auto, auto) { return make_key(type); };
    ops.to_ser = [](auto data, auto offset, auto size, void* to) {
        raw(data).bytes.copy(static_cast<char*>(to), size, offset);
    };
    ops.to_ser_ref = [](auto data, auto offset, auto size, ddsrt_iovec_t* part) {
        *part = {const_cast<char*>(raw(data).bytes.data()) + offset, size};
        return ddsi_serdata_ref(data);
    };
    ops.to_ser_unref = [](auto data, auto) { ddsi_serdata_unref(data); };
    ops.to_sample = [](auto, auto, auto, auto) { return false; };
    ops.to_untyped = [](auto data) {
        ddsi_serdata* const key = make_key(data->type);
        key->type = nullptr;
        return key;
    };
    ops.untyped_to_sample = [](auto, auto, auto, auto, auto) { return true; };
    ops.free = [](auto data) { delete &raw(data); };
    ops.print = [](auto, auto, char* text, auto) { return static_cast<std::size_t>(*text = 0); };
    ops.get_keyhash = [](auto, ddsi_keyhash* hash, auto) { *hash = {}; };
    return ops;
}();

const ddsi_sertype_ops type_operations = []() noexcept {
    ddsi_sertype_ops ops{};
    ops.version = ddsi_sertype_v0;
    ops.free = [](ddsi_sertype* type) {
        ddsi_sertype_fini(type);
        delete type;
    };
    ops.zero_samples = [](auto, auto, auto) {};
    ops.realloc_samples = [](void** samples, auto, auto, auto, auto count) { std::fill_n(samples, count, nullptr); };
    ops.free_samples = [](auto, auto, auto, auto) {};
    ops.equal = [](auto, auto) { return true; };  // Cyclone has compared the names
    ops.hash = [](auto) { return std::uint32_t{0}; };
    return ops;
}();

}  // namespace

dds_entity_t create_raw_topic(dds_entity_t participant, const std::string& name, const std::string& type_name,
                              const ddsi_sertype*& type) {
    auto* made = new ddsi_sertype{};
    ddsi_sertype_init_flags(made, type_name.c_str(), &type_operations, &message_operations,
                            DDSI_SERTYPE_FLAG_TOPICKIND_NO_KEY);
    made->allowed_data_representation = DDS_DATA_REPRESENTATION_FLAG_XCDR1;
    const dds_entity_t topic = dds_create_topic_sertype(participant, name.c_str(), &made, nullptr, nullptr, nullptr);
    if (topic < 0) ddsi_sertype_unref(made);
    type = topic < 0 ? nullptr : made;
    return topic;
}

RawMessage* make_raw(const ddsi_sertype& type, std::string bytes) {
    bytes.resize(round_up(bytes.size(), 4));  // as Cyclone reads it
    return make_message(&type, SDK_DATA, std::move(bytes));
}

bool write_raw(dds_entity_t writer, const ddsi_sertype& type, std::string bytes) {
    return dds_writecdr(writer, make_raw(type, std::move(bytes))) == DDS_RETCODE_OK;
}

RawMessage::Handle take_raw(dds_entity_t reader, dds_sample_info_t& info) {
    for (ddsi_serdata* data = nullptr; dds_takecdr(reader, &data, 1, &info, DDS_ANY_STATE) == 1;) {
        RawMessage::Handle message{static_cast<RawMessage*>(data)};
        if (info.valid_data) return message;
    }
    return nullptr;
}

}  // namespace executor::dds

#pragma once

#include <array>
#include <stdexcept>

#include <dds/dds.h>

#include "tools/bench/crossing/crossing.hpp"

namespace crossing {

/// Cyclone as its own examples use it, with a type as its IDL compiler writes one, and the same QoS and socket buffer
/// as ours. Threads: one.
class BareCyclone {
public:
    static constexpr dds_domainid_t domain = 77;

    /// `size` is that of a whole sample.
    explicit BareCyclone(std::uint32_t size)
        : operations_{member(DDS_OP_VAL_8BY),
                      offsetof(Head, written),
                      member(DDS_OP_VAL_4BY),
                      offsetof(Head, number),
                      member(DDS_OP_VAL_ARR) | DDS_OP_VAL_1BY << 8U,
                      rest,
                      size - rest,
                      DDS_OP_RTS},
          type_{.m_size = size,
                .m_align = 8,
                .m_flagset = DDS_TOPIC_FIXED_SIZE,
                .m_nkeys = 0,
                .m_typename = "Sample",
                .m_keys = nullptr,
                .m_nops = 4,
                .m_ops = operations_.data(),
                .m_meta = "",
                .type_information = {},
                .type_mapping = {},
                .restrict_data_representation = 0},
          sample_(size / sizeof(Head)) {
        dds_qset_reliability(qos_, DDS_RELIABILITY_RELIABLE, DDS_MSECS(100));
        dds_qset_history(qos_, DDS_HISTORY_KEEP_LAST, 10);
        if (topic_ < 0) throw std::runtime_error{"Cyclone DDS does not start on loopback"};
    }
    BareCyclone(const BareCyclone&) = delete;
    BareCyclone& operator=(const BareCyclone&) = delete;
    ~BareCyclone() {
        dds_delete(domain_);
        dds_delete_qos(qos_);
    }

    void write() {
        if (writer_ == 0) writer_ = dds_create_writer(participant_, topic_, qos_, nullptr);
        stamp(sample_[0], count_);
        dds_write(writer_, sample_.data());
    }

    void read_for(std::chrono::nanoseconds length, Arrivals& seen) {
        const dds_entity_t reader = dds_create_reader(participant_, topic_, qos_, nullptr);
        const dds_entity_t waitset = dds_create_waitset(participant_);
        dds_waitset_attach(waitset, dds_create_readcondition(reader, DDS_ANY_STATE), 0);
        void* buffer = sample_.data();
        dds_sample_info_t info{};
        for (const dds_time_t end = dds_time() + length.count();
             dds_waitset_wait_until(waitset, nullptr, 0, end) > 0 && dds_time() < end;) {
            if (dds_take(reader, &buffer, &info, 1, 1) == 1 && info.valid_data) seen.add(sample_[0]);
        }
    }

private:
    static constexpr std::uint32_t rest = 12;
    static constexpr std::uint32_t member(std::uint32_t type) { return DDS_OP_ADR | type << 16U; }

    std::array<std::uint32_t, 8> operations_;
    dds_topic_descriptor_t type_;
    std::vector<Head> sample_;
    dds_qos_t* qos_ = dds_create_qos();
    dds_entity_t domain_ =
        dds_create_domain(domain, R"(<General><Interfaces><NetworkInterface name="lo"/></Interfaces></General>
        <Internal><SocketReceiveBufferSize max="16MiB"/></Internal><Tracing><Verbosity>none</Verbosity></Tracing>)");
    dds_entity_t participant_ = domain_ < 0 ? domain_ : dds_create_participant(domain, nullptr, nullptr);
    dds_entity_t topic_ = dds_create_topic(participant_, &type_, "bench", nullptr, nullptr);
    dds_entity_t writer_ = 0;
    std::uint32_t count_ = 0;
};

}  // namespace crossing

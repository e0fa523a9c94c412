#include <gmock/gmock.h>

#include <random>

#include "src/support/text.hpp"
#include "tests/service/parsers.hpp"
#include "tests/support/files.hpp"

namespace executor::test {
namespace {

using Message = std::vector<std::uint8_t>;

class ServiceProperties : public testing::Test {
protected:
    std::size_t below(std::size_t limit) { return random_() % limit; }

    Message any_bytes(std::size_t size) {
        Message bytes(size);
        for (std::uint8_t& byte : bytes) byte = can::byte_of(random_());
        return bytes;
    }

    /// Runs `parser` on a sound dialogue in which some records are lost, repeated, cut or changed. Each record is a
    /// choice and its bytes. Returns the sum of its results.
    int mangle(int (*parser)(can::Bytes), std::initializer_list<const char*> dialogue) {
        int sum = 0;
        for (int round = 0; round < 1500; ++round) {
            Message input;
            for (std::size_t i = 0; i < dialogue.size(); ++i) {
                Message record = must(parse_hex_bytes(dialogue.begin()[below(12) == 0 ? below(dialogue.size()) : i]));
                if (below(10) == 0) record[below(record.size())] = can::byte_of(random_());
                if (below(15) == 0) record.resize(1 + below(12));
                can::Packer{input}
                    .byte(below(20) == 0 ? 255 : 1)
                    .byte(record[0])
                    .byte(record.size() - 1)
                    .bytes(can::Bytes{record}.subspan(1));
            }
            sum += parser(input);
        }
        return sum;
    }

    std::mt19937 random_{19};  // NOLINT(cert-msc*): the same in each run
};

TEST_F(ServiceProperties, MangledTransfersBreakNoPromise) {
    EXPECT_GT(
        mangle(parsers::transports,
               {"00 1014000102030405", "00 2106070809000000", "00 2200000000000000", "00 300100", "00 3000F1",
                "01 023E80", "02 10100003FF00EF00", "03 0100000000000000", "04 20090002FFCAFE00", "03 0200000000000000",
                "05 0100000000000000", "03 0300000000000000", "05 0200000000000000", "02 110201FFFF00EF00",
                "02 110103FFFF00EF00", "02 13100003FF00EF00", "06 0100000000000000", "07 0100000000000000"}),
        1500);
}

TEST_F(ServiceProperties, MangledRequestsWriteNothingWithoutTheKey) {
    EXPECT_GT(
        mangle(parsers::uds_server,
               {"07 2201010201", "00 1003", "00 2701", "00 2702A5", "00 2E0201 00000000 3F800000 00000000 00000000",
                "00 1904010101FF", "00 3101010102", "06 3E80", "00 14FFFFFF", "00 8502", "00 280301", "00 1101"}),
        100);
}

TEST_F(ServiceProperties, MangledCommandsWriteNothingWithoutTheKey) {
    EXPECT_GT(
        mangle(parsers::xcp_server,
               {"00 FF00", "00 F80001", "00 F701A5", "00 F600000008000020", "00 F006000040400000", "00 F0028040",
                "00 D6", "00 D5000200", "00 D400000002", "00 D30000000102", "00 E20000000100", "00 E1FF070004000010",
                "00 E010000000000100", "00 DE020000", "00 DD01", "00 F3000000 04000000", "00 D7000000", "00 F505"}),
        100);
}

TEST_F(ServiceProperties, IsoTpCarriesAnyMessageWithAnySettingsAndNoneThatIsNotWhole) {
    using Config = can::detail::IsoTpConfig;
    for (int round = 0; round < 400; ++round) {
        const Config config{.receive = {0x18DA10F1, true},
                            .transmit = {0x18DAF110, true},
                            .addressing = static_cast<Config::Addressing>(below(3)),
                            .address = 1,
                            .peer_address = 2,
                            .fd = below(2) == 0,
                            .padding = below(2) == 0 ? std::optional<std::uint8_t>{0xAA} : std::nullopt,
                            .block_size = can::byte_of(below(4)),
                            .separation = below(3) * std::chrono::microseconds{700},
                            .size = 5000};
        can::IsoTp ours{config};
        can::IsoTp theirs{can::peer_of(config)};
        const Message message = any_bytes(1 + below(round % 40 == 0 ? 5000 : 140));
        const std::size_t lost = round % 4 == 1 ? below(4) : SIZE_MAX;
        theirs.send(message);
        std::optional<Message> received;
        std::size_t frames = 0;
        for (Time now{}; theirs.is_sending() || ours.is_receiving(); now += std::chrono::milliseconds{5}) {
            for (const auto& [from, to] : {std::pair{&theirs, &ours}, {&ours, &theirs}}) {
                if (from->expire(now); from->due() > now) continue;
                can::Frame frame = from->poll(now);
                from->settle(frame.time = now, true);
                if (const auto whole = frames++ == lost ? std::nullopt : to->take(frame))
                    received.emplace(whole->bytes.begin(), whole->bytes.end());
            }
        }
        ASSERT_EQ(received, frames > lost ? std::nullopt : std::optional{message}) << round;
    }
}

}  // namespace
}  // namespace executor::test

// A peer that sends any bytes, to provoke faults.
//   raw_peer INTERFACE CONFIG read|write TOPIC TYPE USER_DATA [best_effort] [transient_local]
// A reader prints each sample in hex. A writer takes lines of "HEX TIMES CLOCK_SHIFT_NS".
#include <algorithm>
#include <iostream>
#include <span>
#include <thread>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "src/dds/participant.hpp"
#include "src/dds/raw_message.hpp"

namespace {

using namespace executor::dds;
using namespace std::chrono_literals;

void write_lines(dds_entity_t writer, const ddsi_sertype& type) {
    std::string hex;
    for (std::int64_t times = 0, shift = 0; std::cin >> hex >> times >> shift; std::cout << "written\n") {
        std::string bytes;
        for (std::size_t i = 0; i < hex.size(); i += 2)
            bytes += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
        for (; times > 0; --times) {
            RawMessage* const message = make_raw(type, bytes);
            message->timestamp.v = dds_time() + shift;
            dds_forwardcdr(writer, message);
        }
    }
}

void print_samples(dds_entity_t reader) {
    dds_sample_info_t info{};
    for (const auto end = std::chrono::steady_clock::now() + 120s; std::chrono::steady_clock::now() < end;
         std::this_thread::sleep_for(2ms)) {
        while (const auto message = take_raw(reader, info)) {
            const std::span bytes{reinterpret_cast<const unsigned char*>(message->bytes.data()), message->bytes.size()};
            std::cout << fmt::format("{:02x}\n", fmt::join(bytes, ""));
        }
    }
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
    std::cout << std::unitbuf;
    const std::vector<std::string> words{argv, argv + argc};
    const auto has = [&](const char* word) { return std::ranges::count(words, word) > 0; };
    const auto participant = Participant::create({"raw_peer", words.at(1), 0, words.at(2), 8U << 20U});
    if (!participant) return std::cerr << participant.error().message << '\n', 1;
    const QosHandle qos = make_qos();
    dds_qset_history(qos.get(), DDS_HISTORY_KEEP_LAST, has("write") ? 10 : 1000);
    dds_qset_reliability(qos.get(), has("best_effort") ? DDS_RELIABILITY_BEST_EFFORT : DDS_RELIABILITY_RELIABLE, 0);
    if (has("transient_local")) dds_qset_durability(qos.get(), DDS_DURABILITY_TRANSIENT_LOCAL);
    dds_qset_userdata(qos.get(), words.at(6).data(), words.at(6).size());
    const ddsi_sertype* type = nullptr;
    const dds_entity_t owner = (*participant)->entity();
    const dds_entity_t topic = create_raw_topic(owner, words.at(4), words.at(5), type);
    const dds_entity_t entity =
        (has("write") ? dds_create_writer : dds_create_reader)(owner, topic, qos.get(), nullptr);
    if (entity < 0) return std::cerr << dds_strretcode(entity) << '\n', 1;
    has("write") ? write_lines(entity, *type) : print_samples(entity);
}

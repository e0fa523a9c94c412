// The other process of `executor-bench dds`. It ends after the seconds that it is given.
//   executor-bench-peer SECONDS ours|bare small|large pinned|free
//   executor-bench-peer SECONDS read TOPIC TYPE
#include <pthread.h>

#include <thread>

#include <executor/dds/detail/config.hpp>
#include <executor/runtime/detail/config.hpp>

#include "src/dds/participant.hpp"
#include "src/dds/raw_message.hpp"
#include "src/rt/this_thread.hpp"
#include "src/support/argv.hpp"
#include "tools/bench/crossing/bare_cyclone.hpp"

namespace {

using namespace std::chrono_literals;
using executor::runtime::detail::generated_system;

const auto& writer() { return generated_system.workers[generated_system.tasks[0].worker].thread; }

int send_as_a_system(std::size_t task, bool is_pinned, const std::string& seconds) {
    auto config = generated_system;
    std::vector tasks(config.tasks.begin(), config.tasks.end());
    tasks[1 - task].period = 24h;
    config.tasks = tasks;
    auto dds = *config.dds;
    dds.publications = dds.publications.subspan(task, 1);
    if (is_pinned) dds.cpu = writer().cpu;
    config.dds = &dds;
    std::vector<std::string> words{"peer", "--best-effort", "--duration", seconds + "s"};
    return executor::runtime::detail::run_main(config, static_cast<int>(words.size()), executor::argv_of(words).data());
}

void send_bare(std::size_t task, bool is_pinned, executor::Time end) {
    if (is_pinned) executor::rt::move_to({writer().cpu});
    crossing::BareCyclone bare{static_cast<std::uint32_t>(generated_system.topics[task].size)};
    const sched_param priority{writer().priority};
    ::pthread_setschedparam(::pthread_self(), SCHED_FIFO, &priority);
    executor::rt::move_to({writer().cpu});
    for (auto due = std::chrono::steady_clock::now(); due < end;
         std::this_thread::sleep_until(due += generated_system.tasks[task].period))
        bare.write();
}

int read_until(const std::string& name, const std::string& type_name, executor::Time end) {
    using namespace executor::dds;
    const auto participant = Participant::create({"peer", "lo", crossing::BareCyclone::domain});
    if (!participant) return 1;
    const ddsi_sertype* type = nullptr;
    const dds_entity_t owner = (*participant)->entity();
    const QosHandle qos = make_qos();
    dds_qset_reliability(qos.get(), DDS_RELIABILITY_RELIABLE, 0);
    dds_create_reader(owner, create_raw_topic(owner, name, type_name, type), qos.get(), nullptr);
    std::this_thread::sleep_until(end);
    return 0;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
    const std::vector<std::string> words{argv, argv + argc};
    const executor::Time end = std::chrono::steady_clock::now() + std::chrono::seconds{std::stoi(words.at(1))};
    const std::size_t task = words.at(3) == "large" ? 1 : 0;
    if (words[2] == "read") return read_until(words[3], words.at(4), end);
    const bool is_pinned = words.at(4) == "pinned";
    if (words[2] == "ours") return send_as_a_system(task, is_pinned, words[1]);
    send_bare(task, is_pinned, end);
}

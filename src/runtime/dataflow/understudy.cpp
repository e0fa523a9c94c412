#include "src/runtime/dataflow/understudy.hpp"

#include <array>

#include "can/bus/simulated_bus.hpp"
#include "src/runtime/dataflow/dataflow.hpp"

namespace executor::runtime {
namespace {

struct StandIn final : detail::ITaskCode {
    void run(const detail::Cells& cells) override {
        new (cells.outputs[0].payload) can::Frame{.length = 8};
        cells.outputs[0].written = detail::Written::value;
    }
    void warm_up() const noexcept override {}
};

/// One that calls no user's code, to rehearse the same checksum.
const can::detail::ProtectionConfig* find_protection(const detail::SystemConfig& system) {
    for (const auto& channel : system.channels) {
        for (const auto& output : channel.outputs) {
            if (output.protection != nullptr && output.protection->function == nullptr) return output.protection;
        }
    }
    return nullptr;
}

class Understudy final : public IRunnable {
public:
    explicit Understudy(const detail::SystemConfig& system) {
        output_.protection = find_protection(system);
        auto bus = std::make_unique<can::SimulatedBus>(clock_, dataflow_.workers()[0].waker);
        bus_ = bus.get();
        dataflow_.add_channel({}, std::move(bus), nullptr);
        static_cast<void>(dataflow_.add_tasks(Options{config_}, {}, real_work_timing()));
        dataflow_.start(clock_.now());
    }

    Time step() noexcept override {
        static_cast<void>(bus_->inject({.time = clock_.now()}));
        dataflow_.workers()[0].step();
        return never;
    }

private:
    static constexpr std::array<std::size_t, 2> indices{0, 1};
    static constexpr std::span first = std::span{indices}.first<1>();
    static constexpr can::detail::MessageId id{};
    static constexpr ipc::detail::TopicConfig topic{.name = "", .size = sizeof(can::Frame), .slots = 8, .writer = 0};
    static constexpr std::array topics{topic, topic};
    static constexpr detail::WorkerConfig worker{.name = "", .thread = {""}};
    static constexpr detail::ChainConfig chain{""};
    static constexpr detail::ChainLink link{.input = 0, .next = 1};

    const can::detail::InputConfig input_{
        .name = "", .messages = {&id, 1}, .decode = [](const can::Frame&, void*, std::size_t) noexcept {}};
    can::detail::OutputConfig output_{
        .name = "", .topic = 1, .id = id, .on_write = true, .chains = first, .sender = can::detail::Sender::writer};
    const can::detail::ChannelConfig channel_{
        .name = "", .interface = "", .inputs = {&input_, 1}, .outputs = {&output_, 1}, .is_live = false};
    const detail::TaskConfig task_{
        .name = "",
        .inputs = first,
        .outputs = std::span{indices}.last<1>(),
        .links = {&link, 1},
        .make_task = [](detail::Values) -> std::unique_ptr<detail::ITaskCode> { return std::make_unique<StandIn>(); }};
    const detail::SystemConfig config_{.name = "",
                                       .workers = {&worker, 1},
                                       .topics = topics,
                                       .channels = {&channel_, 1},
                                       .tasks = {&task_, 1},
                                       .chains = {&chain, 1}};
    Clock clock_;
    Dataflow dataflow_{config_, clock_, false};
    can::SimulatedBus* bus_ = nullptr;
};

}  // namespace

std::unique_ptr<IRunnable> make_understudy(const detail::SystemConfig& system) {
    return std::make_unique<Understudy>(system);
}

}  // namespace executor::runtime

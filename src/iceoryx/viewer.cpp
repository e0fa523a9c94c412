#include "src/iceoryx/viewer.hpp"

#include <optional>

#include <iceoryx_posh/internal/popo/ports/subscriber_port_user.hpp>
#include <iceoryx_posh/runtime/posh_runtime.hpp>
#include <iceoryx_posh/runtime/service_discovery.hpp>

#include "src/iceoryx/guard.hpp"
#include "src/iceoryx/service.hpp"
#include "src/iceoryx/status_publisher.hpp"

namespace executor::ipc {
namespace {

Result<void> ask_roudi(std::function<void()> work) {
    return run_guarded(std::chrono::seconds{5}, {"RouDi does not answer", "restart it"}, [work = std::move(work)] {
        work();
        return Result<void>{};
    });
}

}  // namespace

struct Viewer::Parts {
    void unsubscribe() {
        if (subscriber) subscriber->destroy();
        subscriber.reset();
    }

    std::unique_ptr<Broker> broker;
    std::optional<iox::popo::SubscriberPortUser> subscriber;
    std::vector<std::string> systems;
};

Result<std::unique_ptr<Viewer>> Viewer::join() {
    auto broker = Broker::visit();
    EXECUTOR_TRY(broker);
    const auto parts = std::make_shared<Parts>();
    parts->broker = std::move(*broker);
    return std::unique_ptr<Viewer>{new Viewer{parts}};
}

Viewer::~Viewer() {
    static_cast<void>(run_guarded(std::chrono::milliseconds{500}, {}, [parts = parts_] {
        parts->unsubscribe();
        parts->broker.reset();
        return Result<void>{};
    }));
}

Result<std::vector<std::string>> Viewer::systems() {
    EXECUTOR_TRY(ask_roudi([parts = parts_] {
        const auto any = service_named({"executor", "any", status_event});
        parts->systems.clear();
        std::make_unique<iox::runtime::ServiceDiscovery>()->findService(
            any.getServiceIDString(), iox::cxx::nullopt, any.getEventIDString(),
            [&](const iox::capro::ServiceDescription& found) {
                parts->systems.emplace_back(found.getInstanceIDString().c_str());
            },
            iox::popo::MessagingPattern::PUB_SUB);
    }));
    return parts_->systems;
}

Result<void> Viewer::subscribe(const std::array<std::string, 3>& service, std::size_t queue) {
    return ask_roudi([parts = parts_, service, queue] {
        parts->unsubscribe();
        parts->subscriber.emplace(iox::runtime::PoshRuntime::getInstance().getMiddlewareSubscriber(
            service_named({service[0], service[1], service[2]}), {.queueCapacity = queue}));
    });
}

bool Viewer::take(const Visit& visit) {
    const auto taken = parts_->subscriber->tryGetChunk();
    if (taken.has_error()) return false;
    const iox::mepoo::ChunkHeader& chunk = *taken.value();
    visit({static_cast<const std::byte*>(chunk.userPayload()), chunk.userPayloadSize()}, header_of(chunk));
    parts_->subscriber->releaseChunk(&chunk);
    return true;
}

}  // namespace executor::ipc

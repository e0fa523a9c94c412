#include "can/transport/isotp.hpp"
#include "src/runtime/serve/port.hpp"

namespace executor::runtime {
namespace {

/// An ISO-TP connection that tasks use as a port.
class Connection final : public IRunnable {
public:
    Connection(Parts& parts, const can::detail::ConnectionConfig& config)
        : clock_{parts.clock}, endpoint_{parts, config.endpoint}, link_{config.link}, port_{parts, config.port} {
        services_worker(parts).add(*this);
    }

    Time step() noexcept override {
        const Time now = clock_.now();
        endpoint_.settle();
        while (const auto frame = endpoint_.take(now)) {
            const auto message = link_.take(*frame);
            if (!message) continue;
            port_.give({.bytes = message->bytes}, frame->time, now);
            endpoint_.pause(now);
        }
        const Time timeout = link_.expire(endpoint_.taken_until(now));
        while (!link_.is_sending()) {
            const auto message = port_.take();
            if (!message) break;
            if (message->is_valid) link_.send(message->bytes);
        }
        return endpoint_.send(now, timeout, {&link_});
    }

    void fill(Stats& stats) const {
        ServiceStats& row = endpoint_.fill(stats);
        add_counters(row, link_.counters());
        row.counters.push_back({"dropped", port_.dropped(), "messages were written faster than they could leave"});
    }

private:
    const Clock& clock_;
    Endpoint endpoint_;
    can::IsoTp link_;
    Port port_;
};

}  // namespace

const detail::Feature detail::serving_isotp{create_each<Connection, &can::detail::ServicesConfig::connections>};

}  // namespace executor::runtime

#pragma once

#include "can/service/fault_memory.hpp"
#include "can/service/lock.hpp"
#include "can/service/uds.hpp"
#include "src/monitor/counter.hpp"

namespace executor::can::uds {

/// What only UDS can make a system do. Threads: the services'.
class IActions {
public:
    struct RoutineResult {
        Refusal refusal = Refusal::none;
        std::vector<std::uint8_t> bytes{};
    };

    virtual ~IActions() = default;
    /// Hands the request to its task. A result that is still there is of an earlier one, and is dropped.
    virtual void call_routine(std::size_t routine, std::uint8_t action, Bytes arguments) = 0;
    [[nodiscard]] virtual std::optional<RoutineResult> routine_result(std::size_t routine) = 0;
    /// Of the system's own messages, on the server's channel or on all.
    virtual void control_communication(bool receives, bool transmits, bool everywhere) = 0;
    /// Once the response has left.
    virtual void restart() = 0;
};

/// Answers whole requests. It reads no clock. Threads: one at a time. Realtime: unsafe.
class Server {
public:
    struct Counters {
        monitor::Counter requests;
        monitor::Counter refusals;
        monitor::Counter writes;
        monitor::Counter wrong_keys;
        monitor::Counter session_timeouts;
    };

    /// `lock` may be null. All must outlive it.
    Server(const detail::UdsConfig& config, IEcu& ecu, IActions& actions, FaultMemory& faults, Lock* lock);

    /// These two return the response, or none. It lasts until the next call.
    [[nodiscard]] Bytes handle(Bytes request, bool is_functional, Time now);
    /// Goes on with a request that is pending.
    [[nodiscard]] Bytes poll(Time now);
    [[nodiscard]] bool is_pending() const noexcept { return pending_.has_value(); }
    [[nodiscard]] Time pending_due() const noexcept {
        return pending_ ? std::min(pending_->remind, pending_->give_up) : never;
    }

    /// A request or a response is under way, which holds the session.
    void hold_session(Time now) noexcept { last_heard_ = std::max(last_heard_, now); }
    /// Switches on again what the tester may not keep off in this mode.
    void follow_mode();
    /// Ends a session that the tester has left. Returns when to call it again.
    Time expire(Time now);

    /// Threads: any.
    [[nodiscard]] const Counters& counters() const noexcept { return counters_; }

private:
    struct Request {
        std::uint8_t service = 0;
        std::uint8_t sub_function = 0;
        bool is_functional = false;
        bool is_suppressed = false;
    };
    struct Pending {
        Request request;
        std::optional<std::size_t> routine;  ///< none: a clear, which is still to be stored
        Time remind;
        Time give_up;
    };

    Refusal dispatch(const Request& request, Bytes arguments, Time now);
    Bytes finish(const Request& request, Refusal refusal);
    [[nodiscard]] Refusal check(const detail::Access& access, Refusal out_of_session) const;
    void enter(Session session);

    Refusal control_session(std::uint8_t session, Bytes arguments);
    Refusal reset(std::uint8_t kind, Bytes arguments);
    Refusal clear(const Request& request, Bytes arguments, Time now);
    Refusal read(Bytes ids);
    Refusal write(Bytes arguments);
    Refusal unlock(std::uint8_t step, Bytes arguments, Time now);
    Refusal control_communication(std::uint8_t control, Bytes arguments);
    Refusal control_routine(const Request& request, Bytes arguments, Time now);
    Refusal control_faults(std::uint8_t setting, Bytes arguments);
    [[nodiscard]] std::optional<Refusal> outcome_of(const Pending& pending);

    const detail::UdsConfig& config_;
    IEcu& ecu_;
    IActions& actions_;
    FaultMemory& faults_;
    Lock* lock_;
    Session session_ = default_session;
    Time last_heard_{};
    bool is_unlocked_ = false;
    bool has_muted_ = false;
    Lock::Seed seed_;
    std::optional<Pending> pending_;
    std::vector<std::uint8_t> response_;
    Counters counters_;
};

}  // namespace executor::can::uds

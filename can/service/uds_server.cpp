#include "can/service/uds_server.hpp"

#include <utility>

#include "can/service/parameter_bytes.hpp"
#include "can/service/uds_faults.hpp"

namespace executor::can::uds {
namespace {

using namespace std::chrono_literals;
using enum Refusal;
using Needs = detail::Access::Needs;

constexpr std::size_t most_ids_at_once = 64;
constexpr Duration longest_store = 30s;

constexpr bool has_sub_function(std::uint8_t service) noexcept {
    return service != clear_faults && service != read_data && service != write_data;
}

/// What every other ECU would answer too.
constexpr bool is_silent_if_functional(Refusal refusal) noexcept {
    return refusal == service_not_supported || refusal == sub_function_not_supported || refusal == out_of_range ||
           refusal == sub_function_not_in_session || refusal == service_not_in_session;
}

}  // namespace

Server::Server(const detail::UdsConfig& config, IEcu& ecu, IActions& actions, FaultMemory& faults, Lock* lock)
    : config_{config}, ecu_{ecu}, actions_{actions}, faults_{faults}, lock_{lock} {
    response_.reserve(2 * config.link.size);
}

Bytes Server::handle(Bytes request, bool is_functional, Time now) {
    // Another ECU's response on a shared id must not start a quarrel.
    if (request.empty() || (request[0] & positive) != 0) return {};
    expire(now);
    hold_session(now);
    counters_.requests.add();
    Request asked{request[0], 0, is_functional};
    response_.assign(1, byte_of(asked.service | positive));
    Bytes arguments = request.subspan(1);
    const bool lacks_sub_function = has_sub_function(asked.service) && arguments.empty();
    if (has_sub_function(asked.service) && !lacks_sub_function) {
        asked.is_suppressed = (arguments[0] & suppress) != 0;
        response_.push_back(asked.sub_function = arguments[0] & 0x7FU);
        arguments = arguments.subspan(1);
    }
    if (pending_ && asked.service != tester_present) return finish(asked, busy);
    const Refusal refusal = dispatch(asked, arguments, now);
    if (refusal == response_pending) return poll(now);
    // It was taken for sub-function 0 with no arguments, which changes nothing.
    const bool is_too_short =
        lacks_sub_function && refusal != service_not_supported && refusal != service_not_in_session;
    return finish(asked, is_too_short ? incorrect_length : refusal);
}

Refusal Server::dispatch(const Request& request, Bytes arguments, Time now) {
    switch (request.service) {
        case session_control: return control_session(request.sub_function, arguments);
        case ecu_reset: return reset(request.sub_function, arguments);
        case clear_faults: return clear(request, arguments, now);
        case read_faults: return report_faults(faults_, request.sub_function, arguments, response_);
        case read_data: return read(arguments);
        case security_access: return unlock(request.sub_function, arguments, now);
        case communication_control: return control_communication(request.sub_function, arguments);
        case write_data: return write(arguments);
        case routine_control: return control_routine(request, arguments, now);
        case control_fault_setting: return control_faults(request.sub_function, arguments);
        case tester_present:
            return request.sub_function != 0 ? sub_function_not_supported
                                             : (arguments.empty() ? none : incorrect_length);
        default: return service_not_supported;
    }
}

Bytes Server::finish(const Request& request, Refusal refusal) {
    if (refusal == none && response_.size() > config_.link.size) refusal = response_too_long;
    if (refusal == none) return request.is_suppressed ? Bytes{} : response_;
    if (refusal != response_pending) counters_.refusals.add();
    response_ = {negative_response, request.service, static_cast<std::uint8_t>(refusal)};
    return request.is_functional && is_silent_if_functional(refusal) ? Bytes{} : response_;
}

std::optional<Refusal> Server::outcome_of(const Pending& pending) {
    response_.assign(1, byte_of(pending.request.service | positive));
    if (!pending.routine) {
        const IEcu::Storage storage = ecu_.storage();
        if (storage == IEcu::Storage::pending) return std::nullopt;
        return storage == IEcu::Storage::done ? none : programming_failure;
    }
    const auto result = actions_.routine_result(*pending.routine);
    if (!result) return std::nullopt;
    Packer{response_}
        .byte(pending.request.sub_function)
        .big(config_.routines[*pending.routine].id, 2)
        .bytes(result->bytes);
    return result->refusal == response_pending ? general_reject : result->refusal;
}

Bytes Server::poll(Time now) {
    if (!pending_) return {};
    hold_session(now);
    std::optional<Refusal> outcome = outcome_of(*pending_);
    if (!outcome && now >= pending_->give_up) outcome = pending_->routine ? general_reject : programming_failure;
    if (outcome) return finish(std::exchange(pending_, std::nullopt)->request, *outcome);
    if (now < pending_->remind) return {};
    // Whoever is told to wait gets a response in the end.
    pending_->request.is_suppressed = pending_->request.is_functional = false;
    pending_->remind = now + config_.p2_star / 2;
    return finish(pending_->request, response_pending);
}

Time Server::expire(Time now) {
    if (session_ == default_session || pending_) return never;
    if (now < last_heard_ + config_.s3) return last_heard_ + config_.s3;
    counters_.session_timeouts.add();
    enter(default_session);
    return never;
}

void Server::enter(Session session) {
    session_ = session;
    is_unlocked_ = false;
    seed_.clear();
    if (session != default_session) return;
    faults_.switch_off(false);
    if (std::exchange(has_muted_, false)) actions_.control_communication(true, true, true);
}

void Server::follow_mode() {
    if (!ecu_.is_in(config_.switch_off.modes)) faults_.switch_off(false);
    if (!ecu_.is_in(config_.communication.modes) && std::exchange(has_muted_, false))
        actions_.control_communication(true, true, true);
}

Refusal Server::check(const detail::Access& access, Refusal out_of_session) const {
    if (access.needs == Needs::never || (access.needs == Needs::extended && session_ == default_session))
        return out_of_session;
    if (access.needs == Needs::unlocked && !is_unlocked_) return access_denied;
    return ecu_.is_in(access.modes) ? none : conditions_not_correct;
}

Refusal Server::control_session(std::uint8_t session, Bytes arguments) {
    if (session != default_session && session != extended_session) return sub_function_not_supported;
    if (!arguments.empty()) return incorrect_length;
    enter(Session{session});
    Packer{response_}.big(static_cast<std::uint64_t>(config_.p2 / 1ms), 2);
    Packer{response_}.big(static_cast<std::uint64_t>(config_.p2_star / 10ms), 2);
    return none;
}

Refusal Server::reset(std::uint8_t kind, Bytes arguments) {
    constexpr std::uint8_t hard = 1;
    constexpr std::uint8_t soft = 3;
    if (kind < hard || kind > soft) return sub_function_not_supported;
    if (!arguments.empty()) return incorrect_length;
    if (kind != soft && config_.restart.needs != Needs::never) {
        if (const Refusal refusal = check(config_.restart, sub_function_not_in_session); refusal != none)
            return refusal;
        actions_.restart();
    }
    enter(default_session);
    return none;
}

Refusal Server::clear(const Request& request, Bytes arguments, Time now) {
    if (config_.clear.needs == Needs::never) return service_not_supported;
    if (const Refusal refusal = check(config_.clear, service_not_in_session); refusal != none) return refusal;
    if (arguments.size() != 3) return incorrect_length;
    const std::uint32_t code = big_endian(arguments);
    if (!faults_.clear(code == all_faults ? std::nullopt : std::optional{code})) return out_of_range;
    pending_ = {request, std::nullopt, now + config_.p2 / 2, now + longest_store};
    return response_pending;
}

Refusal Server::read(Bytes ids) {
    if (ids.empty() || ids.size() % 2 != 0 || ids.size() > 2 * most_ids_at_once) return incorrect_length;
    for (; !ids.empty() && response_.size() <= config_.link.size; ids = ids.subspan(2)) {
        const std::uint32_t id = big_endian(ids.first(2));
        if (id == active_session_id) Packer{response_}.big(id, 2).byte(session_);
        const detail::DataConfig* const data = faults_.find_data(id);
        const Refusal refusal = data == nullptr ? out_of_range : check(data->read, out_of_range);
        if (refusal == out_of_range) continue;
        if (refusal != none) return refusal;
        Packer{response_}.big(id, 2);
        if (!ecu_.read(*data, response_)) return conditions_not_correct;
    }
    return response_.size() > 1 ? none : out_of_range;
}

Refusal Server::write(Bytes arguments) {
    if (arguments.size() < 3) return incorrect_length;
    const detail::DataConfig* const data = faults_.find_data(big_endian(arguments.first(2)));
    const Refusal refusal = data == nullptr ? out_of_range : check(data->write, out_of_range);
    if (refusal != out_of_range && arguments.size() != 2 + data->size) return incorrect_length;
    if (refusal != none) return refusal;
    const auto value =
        parameter_from(arguments.subspan(2), ecu_.parameter(data->parameter).present.value, std::endian::big);
    if (!value || !ecu_.tune(data->parameter, value->value, "UDS")) return out_of_range;
    counters_.writes.add();
    Packer{response_}.big(data->id, 2);
    return none;
}

Refusal Server::unlock(std::uint8_t step, Bytes arguments, Time now) {
    constexpr std::uint8_t request_seed = 1;
    constexpr std::uint8_t send_key = 2;
    if (lock_ == nullptr) return service_not_supported;
    if (session_ == default_session) return service_not_in_session;
    if (step != request_seed && step != send_key) return sub_function_not_supported;
    if (arguments.size() != (step == send_key ? lock_->config().key_size : 0)) return incorrect_length;
    if (step == request_seed) {
        if (!is_unlocked_ && !lock_->offer(seed_, now)) return delay_not_expired;
        Packer{response_}.bytes(is_unlocked_ ? Lock::Seed(lock_->config().seed_size) : seed_);
        return none;
    }
    if (seed_.empty()) return sequence_error;
    const Lock::Verdict verdict = lock_->try_key(seed_, arguments, now);
    if (verdict == Lock::Verdict::too_early) return delay_not_expired;
    if ((is_unlocked_ = verdict == Lock::Verdict::opened)) return none;
    counters_.wrong_keys.add();
    return verdict == Lock::Verdict::wrong ? invalid_key : too_many_attempts;
}

Refusal Server::control_communication(std::uint8_t control, Bytes arguments) {
    constexpr unsigned normal_messages = 1;
    constexpr unsigned this_network = 0xF;
    if (config_.communication.needs == Needs::never) return service_not_supported;
    if (session_ == default_session) return service_not_in_session;
    if (control > 3) return sub_function_not_supported;
    if (arguments.size() != 1) return incorrect_length;
    const unsigned kinds = arguments[0] & 0xFU;
    const unsigned network = arguments[0] >> 4U;
    if (kinds == 0 || kinds > 3 || (network != 0 && network != this_network)) return out_of_range;
    // To switch it all on again needs no right.
    if (const Refusal refusal = check(config_.communication, none); refusal != none && control != 0) return refusal;
    has_muted_ = has_muted_ || control != 0;
    if ((kinds & normal_messages) != 0) actions_.control_communication(control < 2, control % 2 == 0, network == 0);
    return none;
}

Refusal Server::control_routine(const Request& request, Bytes arguments, Time now) {
    if (config_.routines.empty()) return service_not_supported;
    if (request.sub_function < 1 || request.sub_function > 3) return sub_function_not_supported;
    if (arguments.size() < 2) return incorrect_length;
    const auto routine =
        std::ranges::find(config_.routines, big_endian(arguments.first(2)), &detail::RoutineConfig::id);
    if (routine == config_.routines.end()) return out_of_range;
    if (const Refusal refusal = check(routine->access, out_of_range); refusal != none) return refusal;
    if (arguments.size() > 2 + routine->port.size) return incorrect_length;
    const auto index = static_cast<std::size_t>(routine - config_.routines.begin());
    actions_.call_routine(index, request.sub_function, arguments.subspan(2));
    pending_ = {request, index, now + config_.p2 / 2, now + routine->within};
    return response_pending;
}

Refusal Server::control_faults(std::uint8_t setting, Bytes arguments) {
    constexpr std::uint8_t on = 1;
    constexpr std::uint8_t off = 2;
    if (config_.switch_off.needs == Needs::never) return service_not_supported;
    if (session_ == default_session) return service_not_in_session;
    if (setting != on && setting != off) return sub_function_not_supported;
    if (!arguments.empty() && arguments.size() != 3) return incorrect_length;
    if (!arguments.empty() && big_endian(arguments) != all_faults) return out_of_range;
    if (const Refusal refusal = check(config_.switch_off, none); refusal != none && setting == off) return refusal;
    faults_.switch_off(setting == off);
    return none;
}

}  // namespace executor::can::uds

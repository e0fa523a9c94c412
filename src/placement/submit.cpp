// From a decision to a job in an executor's queue.
#include <executor/executor.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "src/placement/placer.hpp"
#include "src/support/failure.hpp"

namespace executor {

std::future<void> Executor::place(const AutoTaskConfig& config, std::span<JobForm> forms) {
    return manager_.registry_->placer<detail::Placer>().submit(config, forms);
}

std::future<void> Executor::prefetch(const CoherentBuffer& buffer, const std::string& gpu_executor) {
    return submit_auto({.name = "prefetch", .buffers = {{buffer, BufferAccess::read}}},
                       gpu_executor.empty() ? JobForm::on_cpu([] {}) : JobForm::on_gpu(gpu_executor, [](void*) {}));
}

namespace detail {

std::future<void> Placer::refuse(const AutoTaskConfig& config, ExecutorErrorCode code, const Error& error) const {
    const auto reason =
        exception_of(code, {fmt::format("the job '{}' cannot run: {}", config.name, error.message), error.hint});
    registry_.supervision().report(FailureKind::SubmitRejected, "submit_auto", reason);
    std::promise<void> promise;
    promise.set_exception(reason);
    return promise.get_future();
}

Result<void> Placer::check(const AutoTaskConfig& config, std::span<const JobForm> forms) {
    if (forms.empty()) return Error{"it has no form", "give it JobForm::on_cpu or JobForm::on_gpu"};
    if (std::ranges::any_of(forms, [](const JobForm& form) { return !form.work_.call; }) ||
        std::ranges::any_of(config.buffers, [](const BufferUse& use) { return !use.buffer.coherence_; })) {
        return Error{"one of its forms or buffers has been moved from", "make the forms anew for each job"};
    }
    if (!std::isfinite(config.alpha + config.beta) || std::min(config.alpha, config.beta) < 0 ||
        config.alpha + config.beta == 0) {
        return Error{fmt::format("alpha is {} and beta is {}", config.alpha, config.beta),
                     "neither may be negative, and one must be above 0"};
    }
    if (config.beta == 0) return {};
    const auto kind = kind_of(config, forms);
    const auto unknown = std::ranges::find(kind->places, 0.0, &placement::Kind::Place::watts);
    if (unknown == kind->places.end()) return {};
    return Error{fmt::format("beta weighs energy, but the power of '{}' is not known", unknown->site->name),
                 "give 'watts' in the target's file, or power_watts in the executor's configuration"};
}

Result<void> Placer::make_room(const AutoTaskConfig& config, const placement::Site& site) {
    if (!site.space) return {};
    for (const BufferUse& use : config.buffers) EXECUTOR_TRY(use.buffer.coherence_->make_room(site.space));
    return {};
}

/// By address, so that two jobs cannot each hold what the other waits for. A buffer that is listed twice has one lease.
Result<placement::PlacedJob::Buffers> Placer::admit(const AutoTaskConfig& config,
                                                    const placement::Reservation& reservation) {
    const placement::User user{reservation.place().site->space.get(),
                               reservation.place().site->space ? config.gpu_config.stream_id : 0};
    const auto cause = reservation.had_choice() ? Coherence::Cause::free_job : Coherence::Cause::pinned_job;
    placement::PlacedJob::Buffers buffers{.order = std::vector<std::size_t>(config.buffers.size())};
    buffers.leases.reserve(config.buffers.size());
    for (const Coherence* last = nullptr;;) {
        const BufferUse* next = nullptr;
        for (const BufferUse& use : config.buffers) {
            const std::less<> is_before;
            const Coherence* const buffer = use.buffer.coherence_.get();
            if (is_before(last, buffer) && (next == nullptr || is_before(buffer, next->buffer.coherence_.get())))
                next = &use;
        }
        if (next == nullptr) return buffers;
        last = next->buffer.coherence_.get();
        BufferAccess access = next->access;
        for (std::size_t i = 0; i < config.buffers.size(); ++i) {
            if (config.buffers[i].buffer.coherence_.get() != last) continue;
            if (config.buffers[i].access != access) access = BufferAccess::write;
            buffers.order[i] = buffers.leases.size();
        }
        EXECUTOR_TRY(next->buffer.coherence_->admit(user, access, cause));
        buffers.leases.emplace_back(next->buffer.coherence_, user, access);
    }
}

std::future<void> Placer::start(const AutoTaskConfig& config, JobForm& form, placement::Reservation reservation) {
    const placement::Site& site = *reservation.place().site;
    const auto gpu = site.space ? site.space->executor() : nullptr;
    if (site.space && !gpu)
        return refuse(config, ExecutorErrorCode::Stopped, {fmt::format("'{}' has gone", site.name)});
    auto buffers = admit(config, reservation);
    if (!buffers) return refuse(config, ExecutorErrorCode::TimedOut, buffers.error());
    // An eviction may have come in between.
    if (const auto room = make_room(config, site); !room)
        return refuse(config, ExecutorErrorCode::DeviceError, room.error());
    gpu::detail::Work work{form.work_.takes_stream, form.work_.backend};
    work.call = Box<gpu::detail::IWork>{std::in_place_type<placement::PlacedJob>,
                                        std::move(reservation),
                                        std::move(*buffers),
                                        std::move(form.work_),
                                        form.wants_context_,
                                        gpu.get()};
    if (gpu) {
        gpu::GpuTaskConfig task = config.gpu_config;
        task.async = task.async && config.async;
        return gpu->submit_work(std::move(work), task);
    }
    // Moved into the call, so that the job has ended when the future is ready.
    const auto run = [](gpu::detail::Work job) { job.call->enqueue(nullptr, {}); };
    if (config.async) return registry_.started_pool().submit(run, std::move(work));
    std::promise<void> promise;
    std::future<void> future = promise.get_future();
    try {
        run(std::move(work));
        promise.set_value();
    } catch (...) {
        registry_.supervision().report(FailureKind::TaskException, "submit_auto", std::current_exception());
        promise.set_exception(std::current_exception());
    }
    return future;
}

std::future<void> Placer::submit(const AutoTaskConfig& config, std::span<JobForm> forms) {
    if (const auto valid = check(config, forms); !valid)
        return refuse(config, ExecutorErrorCode::InvalidArgument, valid.error());
    Result<void> room;
    for (std::uint32_t without_room = 0; auto reservation = decide(config, forms, without_room);) {
        const placement::Kind::Place& place = reservation->place();
        room = make_room(config, *place.site);
        if (room) return start(config, forms[place.form], std::move(*reservation));
        without_room |= 1U << reservation->index();
        reservation->fail();
    }
    if (!room) return refuse(config, ExecutorErrorCode::DeviceError, room.error());
    if (kind_of(config, forms)->places.empty()) {
        return refuse(
            config, ExecutorErrorCode::InvalidArgument,
            {"no GPU executor can take its forms", "check the type of stream that each takes, or add a CPU form"});
    }
    return refuse(config, ExecutorErrorCode::Stopped,
                  {"each of its executors has stopped or lost its device", "start one, or add a CPU form"});
}

}  // namespace detail
}  // namespace executor

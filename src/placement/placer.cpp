// From names to places, and the decision among them.
#include "src/placement/placer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "gpu/backends.hpp"
#include "src/placement/explain.hpp"
#include "src/support/failure.hpp"

namespace executor::detail {

using placement::Bid;
using placement::Kind;
using placement::Load;
using placement::Site;
using placement::Standing;

std::shared_ptr<Site> Placer::site_of(const std::string& name, const std::shared_ptr<IGpuExecutor>& executor) {
    const std::lock_guard lock{sites_mutex_};
    std::shared_ptr<Site>& site = sites_[name];
    if (!site || site->space->executor() != executor) site = std::make_shared<Site>(name, executor);
    return site;
}

/// Those of its latest form.
void Placer::add_gpu_places(Kind& kind, const gpu::detail::Work& work) {
    const std::string& wanted = kind.forms.back().place;
    std::vector<std::string> names = wanted.empty() ? registry_.gpu_names() : registry_.group(wanted);
    if (names.empty() && !wanted.empty()) names = {wanted};
    for (const std::string& name : names) {
        const auto executor = registry_.gpu(name);
        if (!executor) fail(ExecutorErrorCode::NotFound, registry_.unknown_gpu(name));
        if (!gpu::can_take(executor->get_status().backend, work)) continue;
        if (kind.places.size() == Kind::most_places && wanted.empty()) return;
        const auto site = site_of(name, executor);
        kind.places.push_back({kind.forms.size() - 1, site, site->ledger ? site->ledger->config.power_watts : 0});
    }
}

std::shared_ptr<Kind> Placer::resolve(const AutoTaskConfig& config, std::span<const JobForm> forms) {
    auto kind = std::make_shared<Kind>();
    kind->lock = statistics_lock_;
    for (const JobForm& form : forms) {
        kind->forms.push_back({form.is_cpu_, form.place_in(config), form.work_.backend});
        if (form.is_cpu_) {
            kind->places.push_back({kind->forms.size() - 1, cpu_, registry_.cpu_watts()});
        } else {
            add_gpu_places(*kind, form.work_);
        }
    }
    for (const Kind::Place& place : kind->places) {
        const auto first = std::ranges::find_if(kind->places, [&](const Kind::Place& other) {
            return other.form == place.form && other.site->model == place.site->model;
        });
        kind->models.push_back(static_cast<std::size_t>(first - kind->places.begin()));
    }
    if (kind->places.size() <= Kind::most_places) return kind;
    fail(ExecutorErrorCode::InvalidArgument,
         {fmt::format("the job '{}' has {} places", config.name, kind->places.size()),
          fmt::format("give it at most {}", Kind::most_places)});
}

std::shared_ptr<Kind> Placer::kind_of(const AutoTaskConfig& config, std::span<const JobForm> forms) {
    const auto has_the_forms = [&](const Known& known) {
        return std::ranges::equal(known.kind->forms, forms, [&](const Kind::Form& theirs, const JobForm& ours) {
            return theirs.is_cpu == ours.is_cpu_ && theirs.backend == ours.work_.backend &&
                   theirs.place == ours.place_in(config);
        });
    };
    const std::uint64_t epoch = registry_.epoch();
    std::unique_lock lock{kinds_lock_};
    if (const auto named = kinds_.find(config.name); named != kinds_.end()) {
        const auto known = std::ranges::find_if(named->second, has_the_forms);
        if (known != named->second.end() && known->epoch == epoch) return known->kind;
    }
    lock.unlock();
    Known fresh{resolve(config, forms), epoch};
    lock.lock();
    if (kinds_.size() == most_names) kinds_.clear();
    std::vector<Known>& named = kinds_[config.name];
    const auto known = std::ranges::find_if(named, has_the_forms);
    if (known == named.end()) return named.emplace_back(std::move(fresh)).kind;
    if (known->kind->places == fresh.kind->places) fresh.kind = known->kind;  // what was learned still holds
    return (*known = std::move(fresh)).kind;
}

/// All but the queue. It takes no lock of the placer's, since it may call a user's executor.
inline void Placer::gather(const Kind::Place& place, const AutoTaskConfig& config, Bid& bid, Load& load) const {
    const placement::Space* const space = place.site->space.get();
    bid.form = place.form;
    bid.watts = place.watts;
    bid.queue = bid.move = bid.full_move = {};
    bid.holds_buffer = false;
    load = {0, 1};
    bid.standing = space != nullptr ? place.site->look(load) : Standing::ready;
    if (pool::PoolExecutor* const pool = space == nullptr && config.async ? registry_.pool() : nullptr) {
        load = {pool->pool().unfinished(), std::max(pool->pool().options().threads, 1U)};
    }
    for (const BufferUse& use : config.buffers) {
        const Coherence& buffer = *use.buffer.coherence_;
        const Coherence::Fare fare = buffer.fare(space, use.access);
        bid.move += fare.amortised;
        bid.full_move += fare.full;
        bid.holds_buffer = bid.holds_buffer || (space != nullptr && buffer.held_in(use.access) == space);
    }
}

std::optional<placement::Reservation> Placer::decide(const AutoTaskConfig& config, std::span<const JobForm> forms,
                                                     std::uint32_t without_room) {
    std::shared_ptr<Kind> kind = kind_of(config, forms);
    const std::span<const Kind::Place> places = kind->places;
    // NOLINTBEGIN(*-member-init): most are never used
    std::array<Bid, Kind::most_places> bids;
    std::array<Load, Kind::most_places> loads;
    // NOLINTEND(*-member-init)
    std::size_t has_its_first = forms.size();
    for (std::size_t i = 0; i < places.size(); ++i) {
        Bid& bid = bids[i];
        gather(places[i], config, bid, loads[i]);
        if (bid.standing == Standing::ready && kind->forms[bid.form].place.empty() &&
            std::exchange(has_its_first, bid.form) == bid.form) {
            bid.standing = Standing::not_first;
        }
        if ((without_room >> i & 1U) != 0) bid.standing = Standing::no_room;
    }
    std::size_t size = config.size_bytes;
    for (const BufferUse& use : config.buffers) size += config.size_bytes == 0 ? use.buffer.coherence_->size() : 0;
    const auto queues = [&](std::size_t place) { return config.async || places[place].site->space; };
    const std::span offers{bids.data(), places.size()};

    const std::lock_guard lock{*statistics_lock_};
    auto& chooser = kind->choosers[placement::class_of(size)];
    if (!chooser) chooser = std::make_unique<placement::Chooser>(kind->models);
    Time now{};  // an idle machine needs no look at the clock
    for (std::size_t i = 0; i < places.size(); ++i) {
        const placement::Backlog& backlog = places[i].site->backlog;
        if (!queues(i) || !backlog.is_full(loads[i])) continue;
        if (now == Time{}) now = monotonic_now();
        bids[i].queue = backlog.wait(loads[i], now, chooser->runs_of_model(i).typical());
    }
    const auto choice = chooser->choose(offers, {config.alpha, config.beta});
    if (config.decision != nullptr) *config.decision = placement::describe(places, offers, *chooser, choice);
    if (choice.place == placement::Chooser::nowhere) return std::nullopt;
    const Load* const load = queues(choice.place) ? &loads[choice.place] : nullptr;
    return std::optional<placement::Reservation>{
        std::in_place, std::move(kind), *chooser, choice.place, load, bids[choice.place].full_move, now};
}

}  // namespace executor::detail

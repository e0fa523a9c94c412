#include "src/runtime/dataflow/exports.hpp"

#include "src/iceoryx/guard.hpp"

namespace executor::runtime {

Result<void> Exports::open(const Options& options, const Dataflow& dataflow, const Notify& notify) {
    using Pace = ipc::Exporter::Pace;
    const detail::SystemConfig& config = options.config;
    auto topics = dataflow.topics();
    std::erase_if(topics, [](const auto& topic) { return !topic->config().exported; });
    const bool has_topics = !topics.empty() || !config.imports.empty() || config.dds != nullptr;
    // A replay in virtual time leaves iceoryx alone unless asked, and then goes no faster than it can publish.
    const Pace pace = options.virtual_time() ? Pace::lockstep : Pace::free;
    if (!(pace == Pace::lockstep ? has_topics && options.export_topics : has_topics || options.export_topics))
        return {};

    const ipc::detail::ChunkPoolConfig for_status{config.status_size, ipc::detail::status_chunks};
    auto exporter = ipc::Exporter::open(config.name, std::move(topics),
                                        config.chunk_pools.empty() ? std::span{&for_status, 1} : config.chunk_pools,
                                        pace, config.status_size, {config.group, config.only_joins_roudi});
    EXECUTOR_TRY(exporter);
    exporter_ = std::move(*exporter);
    notify(exporter_->embeds_roudi() ? "iceoryx: RouDi runs inside this program" : "iceoryx: joined the running RouDi");
    return {};
}

bool Exports::is_status_due() {
    ipc::StatusPublisher* const publisher = exporter_ ? exporter_->status_publisher() : nullptr;
    return publisher != nullptr && publisher->is_wanted() && monotonic_now() >= status_due_;
}

void Exports::post_status(const std::string& status) {
    status_due_ = monotonic_now() + std::chrono::milliseconds{200};
    exporter_->status_publisher()->post(status);
}

void Exports::finish(const Notify& notify) {
    if (!exporter_) return;
    exporter_->catch_up();
    if (!ipc::fatal_error().empty()) notify("warning: iceoryx failed with " + ipc::fatal_error());
}

void Exports::fill(Stats& stats, const Dataflow& dataflow) const {
    if (exporter_) stats.roudi = exporter_->embeds_roudi() ? "embedded" : "joined";
    for (const auto& topic : dataflow.topics()) {
        if (!topic->config().exported) continue;
        const auto [exported, free_chunks] = exporter_ ? exporter_->counts(*topic) : ipc::Outlet::Counts{};
        const std::uint64_t written = std::max(topic->written(), exported);
        stats.topics.push_back({std::string{topic->config().name}, written, exported,
                                exporter_ ? written - exported : 0,
                                exporter_ ? std::optional{free_chunks} : std::nullopt});
    }
}

}  // namespace executor::runtime

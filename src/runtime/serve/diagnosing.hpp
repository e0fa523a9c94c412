#pragma once

#include "can/service/fault_memory.hpp"
#include "can/service/lock.hpp"
#include "src/runtime/serve/fault_file.hpp"
#include "src/runtime/serve/fault_sources.hpp"
#include "src/runtime/serve/port.hpp"

namespace executor::runtime {

/// What the servers share: the way into the system, the fault memory and the lock.
/// Threads: the services' own, unless IFeature says otherwise. Realtime: unsafe.
class Diagnosing final : public IFeature, public IRunnable, public can::IEcu {
public:
    explicit Diagnosing(Parts& parts);

    void start(Time now) override;
    Time step() noexcept override;
    Result<void> finish() override;
    void fill(Stats& stats) const override;

    [[nodiscard]] bool is_in(detail::ModeSet modes) const override { return parts_.dataflow->modes().is_in(modes); }
    [[nodiscard]] Parameter parameter(can::detail::ParameterRef which) override;
    bool tune(can::detail::ParameterRef which, const detail::Value& value, std::string_view by) override;
    bool read(const can::detail::DataConfig& data, std::vector<std::uint8_t>& bytes) override;
    [[nodiscard]] Storage storage() override;

    [[nodiscard]] can::FaultMemory& faults() noexcept { return faults_; }
    /// Null without `unlock`.
    [[nodiscard]] can::Lock* lock() noexcept { return lock_ ? &*lock_ : nullptr; }
    /// After anything that may have changed one of those two.
    void note_changes();

private:
    void look(Time now);

    Parts& parts_;
    const can::detail::DiagnosticsConfig& config_;
    can::FaultMemory faults_{config_, *this};
    std::optional<can::Lock> lock_;
    std::optional<FaultFile> file_;
    std::vector<detail::FaultCell> cells_;
    std::deque<FaultSource> sources_;
    std::map<std::size_t, TopicReader> readers_;
    std::uint8_t wrong_keys_ = 0;  // as last noted
    std::uint64_t changes_ = 0;
    std::uint32_t switches_read_ = 0;
    Time next_look_{};
    std::vector<std::atomic<std::uint16_t>> shown_;  // each fault's status, under its occurrences
};

}  // namespace executor::runtime

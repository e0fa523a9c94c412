#include <fmt/core.h>

#include <cstring>

#include "src/core/period.hpp"
#include "src/runtime/store/state_folder.hpp"
#include "src/runtime/store/stored_value.hpp"
#include "src/runtime/system/parts.hpp"

namespace executor::runtime {
namespace {

/// Loads the stored topics at the start, and writes their files from an ordinary thread.
class Storing final : public IFeature, public IRunnable {
public:
    explicit Storing(Parts& parts) : notify_{parts.notify}, clock_{parts.clock} {
        const Options& options = parts.options;
        const auto state = state_folder_of(options);
        if (!state) return;
        const auto& [folder, is_real] = *state;
        if (std::error_code ignored; !is_real) {
            notify_(std::filesystem::is_directory(folder, ignored)
                        ? fmt::format("a replay reads the values in '{}', and writes none", folder.string())
                        : fmt::format("warning: there is no folder '{}', and a replay writes none", folder.string()));
        }
        for (const detail::StoreConfig& config : options.config.stores) {
            ipc::Topic& topic = *parts.dataflow->topics()[config.topic];
            Store& store = stores_.emplace_back(config, topic, StoredValue{folder, topic.config()});
            store.loaded = store.file.load();
            if (!store.loaded) {
                notify_(fmt::format("warning: the stored '{}' starts invalid: {}; the file is kept",
                                    topic.config().name, store.loaded.error().message));
            }
            if (!is_real) continue;
            store.samples = &topic.subscribe(1, nullptr);
            store.samples->skip_invalid();
        }
        if (is_real) parts.dataflow->add_helper("store").add(*this);
    }

    void start(Time now) override {
        for (Store& store : stores_) {
            store.due = now + store.config.every;
            if (store.loaded && !*store.loaded) continue;
            ipc::Slot& slot = store.topic.claim();
            if (store.loaded) std::memcpy(slot.payload, (*store.loaded)->data(), (*store.loaded)->size());
            std::ranges::fill(slot.origins, monitor::Origin{});
            store.topic.commit(slot, {now, now, now, static_cast<bool>(store.loaded)});
        }
    }

    Time step() noexcept override {
        Time due = never;
        for (Store& store : stores_) {
            if (advance_releases(store.due, store.config.every, clock_.now()) > 0) {
                const Result<void> written = write(store);
                if (!written && store.failures.value() == 1)
                    notify_(fmt::format("warning: '{}' is not stored: {}", store.topic.config().name,
                                        written.error().message));
            }
            due = std::min(due, store.due);
        }
        return due;
    }

    Result<void> finish() override {
        Result<void> outcome;
        for (Store& store : stores_) {
            if (Result<void> written = store.samples != nullptr ? write(store) : Result<void>{}; !written)
                outcome = Error{written.error().message, state_folder_hint};
        }
        return outcome;
    }

    void fill(Stats& stats) const override {
        for (const Store& store : stores_) {
            stats.stores.push_back({std::string{store.topic.config().name}, store.loaded && *store.loaded,
                                    store.writes.value(), store.failures.value()});
        }
    }

private:
    struct Store {
        Store(const detail::StoreConfig& tables, ipc::Topic& kept, StoredValue value)
            : config{tables}, topic{kept}, file{std::move(value)} {}

        const detail::StoreConfig& config;
        ipc::Topic& topic;
        StoredValue file;
        Result<std::optional<std::string>> loaded = std::optional<std::string>{};
        ipc::Subscription* samples = nullptr;
        std::optional<std::string> unwritten;
        Time due = never;
        monitor::Counter writes;
        monitor::Counter failures;
    };

    /// What fails is tried again the next time.
    static Result<void> write(Store& store) {
        if (ipc::Slot* const sample = store.samples->take()) {
            store.unwritten.emplace(reinterpret_cast<const char*>(sample->payload), store.topic.config().size);
            sample->release();
        }
        if (!store.unwritten) return {};
        const Result<bool> stored = store.file.store(*store.unwritten);
        if (!stored) store.failures.add();
        EXECUTOR_TRY(stored);
        store.writes.add(*stored ? 1 : 0);
        store.unwritten.reset();
        return {};
    }

    const Notify& notify_;
    const Clock& clock_;
    std::deque<Store> stores_;
};

}  // namespace

const detail::Feature detail::storing{create_feature<Storing>};

}  // namespace executor::runtime

#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "src/runtime/dataflow/dataflow.hpp"
#include "src/support/output_file.hpp"

namespace executor::runtime {

/// Writes runs, chains and log lines in the JSON trace event format, which Perfetto opens.
/// Threads: one at a time. Realtime: unsafe.
class TraceFile {
public:
    TraceFile(std::filesystem::path path, Dataflow& dataflow) : path_{std::move(path)}, dataflow_{dataflow} {}

    static constexpr FileKind kind{"trace", R"({"displayTimeUnit":)"};

    /// Returns a line on where the old file went, or nothing.
    Result<std::string> open(OldFile old);
    void start(Time now) noexcept { start_ = now; }
    void add(std::size_t task, const RunRecord& run);
    void add(std::size_t chain, const monitor::Passage& passage);
    void add_note(std::size_t task, Time time, std::string_view text);
    /// After a failure, which it returns once, nothing more is written.
    Result<void> flush();
    Result<void> close();

private:
    struct TopicTrack {
        int track = 0;
        bool is_tasks = false;     // its writer's track, which has its slices already
        std::deque<Time> shown{};  // the latest samples that have a slice
    };

    int add_track(std::string_view name);
    void lay_out_tracks();
    void add_event(std::string_view phase, int track, Time time, std::string_view name, std::string_view more);
    void add_slice(int track, Time begin, Time end, std::string_view name, std::string_view arguments = {});
    void add_arrow(int from, Time written, int to, Time began, std::string_view name);

    std::filesystem::path path_;
    Dataflow& dataflow_;
    std::optional<OutputFile> file_;
    std::string text_;
    Time start_{};
    int tracks_ = 0;
    std::uint64_t arrows_ = 0;
    std::vector<int> task_tracks_;
    std::vector<Time> last_ends_;  // of each task
    std::vector<TopicTrack> topics_;
    std::vector<std::pair<std::size_t, int>> chain_ends_;  // each one's message and its track, or no track
};

}  // namespace executor::runtime

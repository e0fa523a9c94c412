#pragma once

#include <cstdint>
#include <ctime>
#include <filesystem>
#include <span>
#include <string_view>

#include "src/core/result.hpp"
#include "src/support/unique_fd.hpp"

/// The one way in which files are written. Threads: any. Realtime: unsafe.
namespace executor {

/// What a flag such as --stats writes.
struct FileKind {
    std::string_view name;
    std::string_view opening;  ///< by which one is recognised
};

inline constexpr FileKind html_page{"page", "<!doctype html>"};

/// For a name that a user gave, before any work is done: refuses what cannot be written, one of `inputs`, and a file
/// that holds something else. It changes nothing.
Result<void> check_output(const std::filesystem::path& path, const FileKind& kind,
                          std::span<const std::filesystem::path> inputs = {});
/// The same for a kind that takes more to recognise.
Result<void> check_output(const std::filesystem::path& path, std::string_view kind_name,
                          bool (*is_of_kind)(const std::filesystem::path&),
                          std::span<const std::filesystem::path> inputs = {});

/// Whether writing one would change the other.
[[nodiscard]] bool is_same_file(const std::filesystem::path& left, const std::filesystem::path& right);

/// What becomes of the file that has the name already. A pipe or a device is simply written to.
enum class OldFile : std::uint8_t {
    stays_until_commit,  ///< the new one grows beside it, and vanishes unless it is committed
    stays_if_any,        ///< the same; but with no old one, the new one can be read as it grows
    is_set_aside         ///< under a name with its date; the new one can be read as it grows
};

class OutputFile {
public:
    [[nodiscard]] static Result<OutputFile> create(const std::filesystem::path& path, OldFile old);
    OutputFile(OutputFile&& other) noexcept;
    OutputFile& operator=(OutputFile&&) = delete;
    ~OutputFile();

    [[nodiscard]] int descriptor() const noexcept { return file_.get(); }
    [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
    /// A line that says where the old file went, or nothing.
    [[nodiscard]] const std::string& note() const noexcept { return note_; }

    /// The file is whole, and takes its name.
    Result<void> commit();
    /// It is not, but takes its name if no other file has that. Returns whether it has the name now.
    bool salvage();

private:
    explicit OutputFile(std::filesystem::path path) : path_{std::move(path)} {}
    Result<void> set_old_aside();

    std::filesystem::path path_;
    std::filesystem::path target_;  // behind any link
    std::string part_;              // its name until the commit, if that is another
    std::string note_;
    UniqueFd file_;
};

/// "a/b.log" gives "a/b-20260131T120000Z-1.log", with a number that no file has yet.
[[nodiscard]] std::filesystem::path dated_name(const std::filesystem::path& path, std::time_t time);

/// From now on a commit does not wait for the disk, which can take longer than a process has left to end.
/// Safe in a signal handler.
void stop_awaiting_disk() noexcept;

/// Creates or replaces a file, which appears only once it is whole and on the disk.
Result<void> write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace executor

#include <sys/stat.h>

#include <map>

#include "gen/types.h"
#include "src/runtime/store/stored_value.hpp"
#include "tests/ecu/ecu.hpp"

namespace {

std::function<void(std::string_view call, int descriptor)> after_call;

}  // namespace

// NOLINTBEGIN(*-reserved-identifier,readability-identifier-naming,cert-dcl*): the linker's names
extern "C" {
ssize_t __real_write(int descriptor, const void* bytes, std::size_t size);
int __real_fsync(int descriptor);
int __real_rename(const char* from, const char* to);

ssize_t __wrap_write(int descriptor, const void* bytes, std::size_t size) {
    const ssize_t written = __real_write(descriptor, bytes, after_call ? 1 : size);
    if (after_call) after_call("write", descriptor);
    return written;
}
int __wrap_fsync(int descriptor) {
    const int result = __real_fsync(descriptor);
    if (after_call) after_call("fsync", descriptor);
    return result;
}
int __wrap_rename(const char* from, const char* to) {
    const int result = __real_rename(from, to);
    if (after_call) after_call("rename", -1);
    return result;
}
}
// NOLINTEND(*-reserved-identifier,readability-identifier-naming,cert-dcl*)

namespace executor::test {
namespace {

using runtime::StoredValue;

constexpr ipc::detail::TopicConfig four_bytes{.name = "total", .size = 4, .layout_hash = 7};

/// A disk that keeps for sure only what was synced: a file's bytes, and apart from that its name.
class PowerCut {
public:
    explicit PowerCut(std::string path) : path_{std::move(path)}, synced_name_{inode()} {
        synced_[inode()] = read_text(path_);
    }

    void note(std::string_view call, int descriptor) {
        struct stat file {};
        if (call != "fsync" || ::fstat(descriptor, &file) != 0) return;
        if (S_ISDIR(file.st_mode)) synced_name_ = inode();
        if (S_ISREG(file.st_mode)) synced_[file.st_ino] = read_text(fmt::format("/proc/self/fd/{}", descriptor));
    }

    /// What the file can hold after a cut now: its name and its bytes may each have reached the disk or not.
    [[nodiscard]] std::vector<std::string> outcomes() {
        return {synced_[synced_name_], synced_[inode()], read_text(path_)};
    }

private:
    [[nodiscard]] ino_t inode() const {
        struct stat file {};
        return ::stat(path_.c_str(), &file) == 0 ? file.st_ino : 0;
    }

    std::string path_;
    ino_t synced_name_;
    std::map<ino_t, std::string> synced_;
};

std::string loaded_from(const std::string& bytes, const ipc::detail::TopicConfig& topic = four_bytes) {
    const TempDir folder;
    folder.write("total.value", bytes);
    const auto loaded = StoredValue{folder / "", topic}.load();
    return loaded ? loaded->value() : loaded.error().message;
}

TEST(StoredValue, APowerCutAtAnyStepLeavesTheOldValueOrTheNew) {
    const TempDir folder;
    StoredValue file{folder / "", four_bytes};
    ASSERT_TRUE(must(file.store("old!")));
    PowerCut disk{folder / "total.value"};
    std::vector<std::string> outcomes;
    after_call = [&](std::string_view call, int descriptor) {
        disk.note(call, descriptor);
        std::ranges::move(disk.outcomes(), std::back_inserter(outcomes));
    };
    const Result<bool> stored = file.store("new!");
    after_call = nullptr;

    ASSERT_TRUE(must(stored));
    EXPECT_GT(outcomes.size(), 200U);
    for (const std::string& bytes : outcomes) EXPECT_THAT(loaded_from(bytes), testing::AnyOf("old!", "new!"));
    for (const std::string& bytes : disk.outcomes()) EXPECT_EQ(loaded_from(bytes), "new!");
    EXPECT_FALSE(must(file.store("new!")));
}

TEST(StoredValue, ReadsFormat1AndNothingThatIsDamaged) {
    const std::string file = "executor stored value, format 1\nlayout 0000000000000007 size 4\ncrc32 9be3e0a3\n1234";
    EXPECT_EQ(loaded_from(file), "1234");
    for (std::size_t i = 0; i < file.size(); ++i) {
        std::string flipped = file;
        flipped[i] = static_cast<char>(flipped[i] ^ 1);
        EXPECT_THAT(loaded_from(flipped), HasSubstr("total.value"));
        EXPECT_THAT(loaded_from(file.substr(0, i)), HasSubstr("damaged"));
    }
    EXPECT_THAT(loaded_from(file, {.name = "total", .size = 4, .layout_hash = 8}), HasSubstr("another layout"));
}

TEST_F(Ecu, AReplayReadsAStoredValueOnlyIfAskedAndNeverWritesOne) {
    const TempDir kept;
    must(StoredValue{kept / "", {.name = "total", .size = 4, .layout_hash = Total_layout_hash}}.store({"\5\0\0\0", 4}));
    const std::string before = read_text(kept / "total.value");
    static_cast<void>(answers(0, {"1 100#0601", "200 001#"}, {"--state", kept / ""}));
    EXPECT_EQ(stats()["stores"]["total"]["loaded"], 1);
    EXPECT_EQ(read_text(kept / "total.value"), before);

    std::filesystem::copy(kept / "", folder_ / "ecu.state");
    EXPECT_THAT(run(joined({"env", "-C", folder_ / ""}, replay(log_of({"1 100#0601"}), {"--backend", "host"}))),
                ends_with(0));
    EXPECT_FALSE(stats().contains("stores"));
}

/// A system with no bus, which counts its own starts.
class StoreLive : public Ecu {
protected:
    void SetUp() override { SKIP_IF(iceoryx_obstacle()); }

    [[nodiscard]] static Finished start_once(const std::string& kept) {
        return run({build_folder() / "tests/bin/starts", "--best-effort", "--duration", "100ms", "--state", kept});
    }
};

TEST_F(StoreLive, AValueOutlastsRestartsThoughLaterSamplesAreInvalid) {
    for (const char* line : {"start 1", "start 2", "start 3"})
        EXPECT_THAT(start_once(folder_ / "new/state"), ends_with(0, line));
}

TEST_F(StoreLive, ADamagedFileGivesAnInvalidSampleAndIsKept) {
    const TempDir kept;
    kept.write("starts.value", "torn");
    EXPECT_THAT(start_once(kept / ""), ends_with(0, "starts invalid", "is damaged", "start 1"));
    EXPECT_THAT(start_once(kept / ""), ends_with(0, "start 2"));
    std::vector<std::string> contents;
    for (const auto& entry : std::filesystem::directory_iterator{kept / ""})
        contents.push_back(read_text(entry.path()));
    EXPECT_THAT(contents, testing::UnorderedElementsAre("torn", HasSubstr("format 1")));
}

TEST_F(StoreLive, AFolderThatCannotBeWrittenFailsTheRun) {
    EXPECT_THAT(start_once(folder_.write("file", "") + "/state"), ends_with(1, "give --state a folder"));
}

}  // namespace
}  // namespace executor::test

#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <executor/core/time.hpp>

#include "tools/model/diagnostics.hpp"
#include "tools/model/keys.hpp"

namespace YAML {
class Node;
}

/// Typed reading of YAML. Whatever does not fit is reported where it stands, and a fallback lets reading go on.
namespace executor::model {

struct Entry;

/// How the texts of a node, and of all below it, are read.
struct Scope {
    std::map<std::string, std::string, std::less<>> variables{};  ///< for $name and ${name}; any other $ stays
    bool takes_seconds = false;                                   ///< a duration with no unit
};

/// A value in a file, or the absence of one.
class Node {
public:
    /// Returns an absent node if the file cannot be read; that is reported at `named_at`.
    [[nodiscard]] static Node load(const std::filesystem::path& path, const Location& named_at,
                                   Diagnostics& diagnostics);

    [[nodiscard]] static Node from_text(SourceFile source, Diagnostics& diagnostics);

    /// Laid over `base`: mappings are merged at every depth, and an empty value removes the base's key.
    /// Under `parameters`, a single value or a list over a mapping that has a `value` replaces only that.
    [[nodiscard]] Node over(const Node& base) const;

    [[nodiscard]] Node in(Scope scope) const;
    [[nodiscard]] Scope scope() const { return scope_ ? *scope_ : Scope{}; }

    explicit operator bool() const noexcept { return yaml_ != nullptr; }
    [[nodiscard]] bool is_mapping() const;
    [[nodiscard]] bool is_sequence() const;
    [[nodiscard]] bool is_quoted() const;
    [[nodiscard]] const Location& location() const noexcept { return location_; }
    void error(std::string message, std::string hint) const;

    /// An absent node gives the fallback.
    [[nodiscard]] std::string text(std::string fallback = {}) const;
    /// Within its key's range.
    [[nodiscard]] std::int64_t integer(std::int64_t fallback) const;
    [[nodiscard]] bool boolean(bool fallback) const;
    /// More than zero, unless it is the fallback.
    [[nodiscard]] Duration duration(Duration fallback = {}) const;
    /// A duration at which a thread can run, or zero.
    [[nodiscard]] Duration period() const;
    [[nodiscard]] Duration duration_or_zero(Duration fallback = {}) const;
    [[nodiscard]] std::uint64_t quantity(Result<std::uint64_t> (*parse)(std::string_view),
                                         std::uint64_t fallback) const;
    /// The position of the value among `names`, such as those of the declared types.
    [[nodiscard]] std::optional<std::size_t> index_in(const std::vector<std::string>& choices) const;
    /// One of its key's choices. Empty if it is absent or none of them.
    [[nodiscard]] std::string choice() const;

    /// A single value counts as a list of one.
    [[nodiscard]] std::vector<Node> items() const;
    /// In the file's order, with merge keys resolved and duplicates reported.
    [[nodiscard]] std::vector<Entry> entries() const;

private:
    friend class Mapping;
    struct Document;

    Node(std::shared_ptr<Document> document, const YAML::Node* yaml, Location location, std::string key);
    [[nodiscard]] Node child(const YAML::Node& yaml, std::string key) const;
    [[nodiscard]] std::optional<std::string> scalar() const;
    void collect_entries(std::vector<Entry>& entries, int depth) const;

    std::shared_ptr<Document> document_;
    std::shared_ptr<const YAML::Node> yaml_;
    Location location_;
    std::string key_;
    std::shared_ptr<const Node> base_;
    std::shared_ptr<const Scope> scope_;
    bool is_bare_value_ = false;  // it stands for {value: itself}
    const Key* rules_ = nullptr;  // if it came from a Mapping
};

struct Entry {
    std::string name;
    Node key;
    Node value;

    /// Reports a name that could not stand in C++.
    [[nodiscard]] const std::string& identifier() const;
};

/// A mapping with fixed keys.
class Mapping {
public:
    /// `what` names it in messages, as in "channel 'radar'". Required keys that are missing are reported, and
    /// those that are not in `section`, or not in `only` if that has any.
    Mapping(const Node& node, std::string what, const Section& section, const std::vector<std::string>& only = {});

    [[nodiscard]] Node operator[](std::string_view key) const;
    /// For a key that is not always required. Reports its absence, with `example` as the hint.
    [[nodiscard]] Node require(std::string_view key, std::string_view example) const;
    [[nodiscard]] bool has_unknown_key() const noexcept { return has_unknown_key_; }

private:
    Node node_;
    std::string what_;
    std::vector<Entry> entries_;
    bool has_unknown_key_ = false;
};

[[nodiscard]] bool is_identifier(std::string_view text) noexcept;
/// Identifiers joined by `::`.
[[nodiscard]] bool is_qualified_name(std::string_view name);

}  // namespace executor::model

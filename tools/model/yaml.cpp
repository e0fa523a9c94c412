#include "tools/model/yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "src/support/text.hpp"
#include "src/support/text_file.hpp"

namespace executor::model {
namespace {

constexpr std::size_t largest_file = std::size_t{4} << 20U;
constexpr std::size_t most_nodes = 1'000'000;  // after aliases are expanded
constexpr int deepest_merge = 16;

bool is_word_character(unsigned char c) noexcept { return c < 128 && (std::isalnum(c) != 0 || c == '_'); }

std::string with_variables(std::string_view text, const Scope& scope) {
    std::string whole;
    for (std::size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$')) {
        whole += text.substr(0, at);
        text.remove_prefix(at + 1);
        const std::size_t braces = text.starts_with('{') ? 1 : 0;
        const std::string_view rest = text.substr(braces);
        const std::string_view name{rest.begin(), std::ranges::find_if_not(rest, is_word_character)};
        const auto variable = scope.variables.find(name);
        const bool is_one = variable != scope.variables.end() && (braces == 0 || rest.substr(name.size(), 1) == "}");
        whole += is_one ? variable->second : "$";
        if (is_one) text.remove_prefix(name.size() + 2 * braces);
    }
    return whole.append(text);
}

Result<std::uint64_t> parse_nanoseconds(std::string_view text) {
    const auto parsed = parse_duration(text);
    EXECUTOR_TRY(parsed);
    return static_cast<std::uint64_t>(parsed->count());
}

}  // namespace

struct Node::Document {
    std::shared_ptr<const SourceFile> file;
    Diagnostics* diagnostics;
    std::size_t nodes = 0;

    /// Counts a node that is about to be read.
    bool admit() {
        if (++nodes == most_nodes) {
            diagnostics->error({file},
                               {"its aliases expand to more than a million values", "use fewer nested aliases"});
        }
        return nodes < most_nodes;
    }
};

Node::Node(std::shared_ptr<Document> document, const YAML::Node* yaml, Location location, std::string key)
    : document_{std::move(document)},
      yaml_{yaml == nullptr ? nullptr : std::make_shared<const YAML::Node>(*yaml)},
      location_{std::move(location)},
      key_{std::move(key)} {}

Node Node::load(const std::filesystem::path& path, const Location& named_at, Diagnostics& diagnostics) {
    auto text = read_text_file(path, largest_file);
    if (!text) {
        diagnostics.error(named_at, text.error());
        const auto file = std::make_shared<const SourceFile>(SourceFile{path, ""});
        return {std::make_shared<Document>(Document{file, &diagnostics}), nullptr, {file}, ""};
    }
    return from_text({path, std::move(*text)}, diagnostics);
}

Node Node::from_text(SourceFile source, Diagnostics& diagnostics) {
    const auto file = std::make_shared<const SourceFile>(std::move(source));
    const auto document = std::make_shared<Document>(Document{file, &diagnostics});
    try {
        std::vector<YAML::Node> roots = YAML::LoadAll(file->text);
        std::erase_if(roots, [](const YAML::Node& root) { return root.IsNull(); });
        if (roots.size() > 1) {
            diagnostics.error({file, roots[1].Mark().line + 1},
                              {"a second document begins here", "remove the '---' above"});
        } else if (roots.empty() || !roots[0].IsMap()) {
            diagnostics.error({file, roots.empty() ? 0 : roots[0].Mark().line + 1},
                              {"the file has no keys", "begin it with the lines 'format: 1' and 'name: my_system'"});
        } else {
            return {document, roots.data(), {file, roots[0].Mark().line + 1, 1}, "the file"};
        }
    } catch (const YAML::Exception& error) {
        diagnostics.error(
            {file, error.mark.line + 1, error.mark.column + 1},
            {"this is not valid YAML: " + error.msg,
             "indent with spaces, close each bracket, and quote a value such as \"f32[16]\" or \"Track{0..15}\""});
    }
    return {document, nullptr, {file}, ""};
}

Node Node::child(const YAML::Node& yaml, std::string key) const {
    const YAML::Mark mark = yaml.Mark();
    // An empty value has the place of whatever follows it.
    Node node{document_, &yaml, yaml.IsNull() ? location_ : Location{document_->file, mark.line + 1, mark.column + 1},
              std::move(key)};
    node.scope_ = scope_;
    if (const std::string& tag = yaml.Tag(); tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
        node.error(fmt::format("the tag '{}' means nothing here", tag),
                   "write the value itself, in quotes if it is text that starts with '!'");
    }
    return node;
}

Node Node::in(Scope scope) const {
    Node scoped = *this;
    scoped.scope_ = std::make_shared<const Scope>(std::move(scope));
    return scoped;
}

bool Node::is_mapping() const { return is_bare_value_ || (yaml_ && yaml_->IsMap()); }
bool Node::is_sequence() const { return yaml_ && yaml_->IsSequence(); }
bool Node::is_quoted() const { return yaml_ && yaml_->Tag() == "!"; }

void Node::error(std::string message, std::string hint) const {
    document_->diagnostics->error(location_, {std::move(message), std::move(hint)});
}

std::optional<std::string> Node::scalar() const {
    if (!yaml_) return std::nullopt;
    if (yaml_->IsScalar()) {
        const std::string_view text = trim(yaml_->Scalar());
        if (!scope_) return std::string{text};
        const bool is_duration = rules_ != nullptr && rules_->kind == Key::Kind::duration;
        const auto seconds = scope_->takes_seconds && is_duration ? parse_number<double>(text) : std::nullopt;
        return seconds ? fmt::format("{:.9f}s", *seconds) : with_variables(text, *scope_);
    }
    error(fmt::format(fmt::runtime(yaml_->IsNull() ? "'{}' has no value" : "'{}' takes a single value"), key_),
          fmt::format("write '{}: VALUE'", key_));
    return std::nullopt;
}

std::string Node::text(std::string fallback) const {
    const auto value = scalar();
    if (value && value->empty()) error(fmt::format("'{}' is empty", key_), "give it a value, or remove it");
    return value.value_or(std::move(fallback));
}

std::int64_t Node::integer(std::int64_t fallback) const {
    const auto value = scalar();
    if (!value) return fallback;
    const auto [lowest, highest] = std::pair{rules_->lowest, rules_->highest};
    const auto number = parse_typed_number<std::int64_t>(*value);
    if (number && lowest <= *number && *number <= highest) return *number;
    error(fmt::format("'{}' cannot be '{}'", key_, *value),
          fmt::format("give a whole number from {} to {}", lowest, highest));
    return fallback;
}

bool Node::boolean(bool fallback) const {
    const auto value = scalar();
    if (bool flag = false; value && YAML::convert<bool>::decode(YAML::Node{*value}, flag)) return flag;
    if (value) error(fmt::format("'{}' cannot be '{}'", key_, *value), "give true or false");
    return fallback;
}

Duration Node::duration(Duration fallback) const {
    return Duration{quantity(parse_nanoseconds, static_cast<std::uint64_t>(fallback.count()))};
}

Duration Node::period() const {
    constexpr Duration shortest = std::chrono::microseconds{10};
    const Duration value = duration();
    if (value == Duration::zero() || value >= shortest) return value;
    // One that could not be read has been reported.
    if (const auto parsed = parse_duration(text()); !parsed || *parsed != value) return shortest;
    error(fmt::format("no thread can keep a period of {}", format_duration(value)),
          fmt::format("check the unit; the shortest is {}", format_duration(shortest)));
    return shortest;
}

Duration Node::duration_or_zero(Duration fallback) const {
    const std::string value = yaml_ && yaml_->IsScalar() ? scalar().value_or("") : "";
    const auto parsed = parse_duration(value);
    return value == "0" || (parsed && *parsed == Duration::zero()) ? Duration::zero() : duration(fallback);
}

std::uint64_t Node::quantity(Result<std::uint64_t> (*parse)(std::string_view), std::uint64_t fallback) const {
    const auto value = scalar();
    if (!value) return fallback;
    const auto parsed = parse(*value);
    if (parsed && *parsed > 0) return *parsed;
    if (parsed) error(fmt::format("'{}' cannot be zero", key_), "give it a value, or remove it");
    if (!parsed) error(fmt::format("{}: {}", key_, parsed.error().message), parsed.error().hint);
    return std::max<std::uint64_t>(fallback, 1);  // not zero, which would read as a second mistake: a missing key
}

std::optional<std::size_t> Node::index_in(const std::vector<std::string>& choices) const {
    const auto value = scalar();
    if (!value) return std::nullopt;
    const auto found = std::ranges::find(choices, *value);
    if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
    error(fmt::format("'{}' cannot be '{}'", key_, *value), suggest(*value, choices));
    return std::nullopt;
}

std::string Node::choice() const { return yaml_ && index_in(rules_->choices) ? text() : ""; }

std::vector<Node> Node::items() const {
    if (!yaml_ || yaml_->IsNull()) return {};
    if (!is_sequence()) return {*this};
    std::vector<Node> items;
    for (auto item = yaml_->begin(); item != yaml_->end() && document_->admit(); ++item)
        items.emplace_back(child(*item, key_)).rules_ = rules_;
    return items;
}

Node Node::over(const Node& base) const {
    Node merged = *this;
    if (is_mapping() && base.is_mapping()) merged.base_ = std::make_shared<const Node>(base);
    return merged;
}

std::vector<Entry> Node::entries() const {  // NOLINT(misc-no-recursion): as deep as files extend each other
    std::vector<Entry> own;
    if (is_bare_value_) {
        const Node value{document_, yaml_.get(), location_, key_};
        own.push_back({"value", value, value});
    } else {
        collect_entries(own, 0);
    }
    if (!base_) return own;
    // In the base's order, since a type or a task may rely on those above it.
    std::vector<Entry> entries = base_->entries();
    std::map<std::string, std::size_t> positions;
    for (const Entry& entry : entries) positions.emplace(entry.name, positions.size());
    for (Entry& entry : own) {
        const auto position = positions.find(entry.name);
        if (position == positions.end()) {
            entries.push_back(std::move(entry));
            continue;
        }
        Entry& earlier = entries[position->second];
        // Or a variant's `limit: 4` would take the base's range away.
        entry.value.is_bare_value_ = key_ == "parameters" && earlier.value.is_mapping() && !entry.value.is_mapping() &&
                                     !entry.value.yaml_->IsNull() &&
                                     std::ranges::count(earlier.value.entries(), "value", &Entry::name) > 0;
        earlier.value = entry.value.over(earlier.value);
        if (!earlier.value.base_) earlier.key = entry.key;
        if (entry.value.yaml_->IsNull()) earlier.value.yaml_.reset();
    }
    std::erase_if(entries, [](const Entry& entry) { return !entry.value; });
    return entries;
}

void Node::collect_entries(std::vector<Entry>& entries, int depth) const {  // NOLINT(misc-no-recursion): bounded
    if (!yaml_ || yaml_->IsNull()) return;
    if (!is_mapping()) {
        const bool has_example =
            rules_ != nullptr && rules_->kind == Key::Kind::section && !rules_->section->at(0).example.empty();
        return error(fmt::format("'{}' takes keys with values", key_),
                     has_example
                         ? fmt::format("write {{{}: {}}}", rules_->section->at(0).name, rules_->section->at(0).example)
                         : "write {key: value}, with a space after the colon");
    }
    if (depth == deepest_merge)
        return error("merge keys are nested too deeply", "check for an anchor that merges itself");
    std::map<std::string, int> lines;
    for (const Entry& earlier : entries) lines.emplace(earlier.name, 0);  // these override what is merged
    std::vector<Node> merged;
    for (auto pair = yaml_->begin(); pair != yaml_->end() && document_->admit(); ++pair) {
        const Node key = child(pair->first, "a key");
        const std::string name = key.text();
        const Node value = key.child(pair->second, name);
        if (name == "<<") {
            std::ranges::move(value.items(), std::back_inserter(merged));
        } else if (const auto [first, is_new] = lines.emplace(name, key.location_.line); is_new) {
            entries.push_back({name, key, value});
        } else if (first->second != 0) {
            key.error(fmt::format("'{}' is given twice", name),
                      fmt::format("remove this one or the one on line {}", first->second));
        }
    }
    for (const Node& base : merged) base.collect_entries(entries, depth + 1);
}

bool is_identifier(std::string_view text) noexcept {
    return !text.empty() && text.size() <= 64 && std::isalpha(static_cast<unsigned char>(text[0])) != 0 &&
           std::ranges::all_of(text, is_word_character);
}

bool is_qualified_name(std::string_view name) {
    for (std::size_t end = name.find("::"); end != std::string_view::npos; end = name.find("::")) {
        if (!is_identifier(name.substr(0, end))) return false;
        name.remove_prefix(end + 2);
    }
    return is_identifier(name);
}

const std::string& Entry::identifier() const {
    if (!is_identifier(name)) {
        key.error(fmt::format("'{}' cannot be a name", name),
                  "use up to 64 letters, digits and underscores, starting with a letter");
    }
    return name;
}

Mapping::Mapping(const Node& node, std::string what, const Section& section, const std::vector<std::string>& only)
    : node_{node}, what_{std::move(what)}, entries_{node.entries()} {
    const auto is_allowed = [&](const Key& key) { return only.empty() || std::ranges::count(only, key.name) > 0; };
    for (Entry& entry : entries_) {
        const auto key = std::ranges::find(section, entry.name, &Key::name);
        if (key != section.end()) entry.value.rules_ = &*key;
        // Keys that start with "x-" are the user's own, as a place for anchors.
        if ((key != section.end() && is_allowed(*key)) || entry.name.starts_with("x-")) continue;
        std::vector<std::string> known;
        for (const Key& each : section) {
            if (is_allowed(each)) known.push_back(each.name);
        }
        entry.key.error(fmt::format("{} has an unknown key '{}'", what_, entry.name), suggest(entry.name, known));
        has_unknown_key_ = true;
    }
    for (const Key& key : section) {
        if (!key.example.empty()) static_cast<void>(require(key.name, key.example));
    }
}

Node Mapping::operator[](std::string_view key) const {
    const auto found = std::ranges::find(entries_, key, &Entry::name);
    return found != entries_.end() ? found->value : Node{node_.document_, nullptr, node_.location_, std::string{key}};
}

Node Mapping::require(std::string_view key, std::string_view example) const {
    Node value = (*this)[key];
    if (!value)
        node_.error(fmt::format("{} needs '{}'", what_, key), fmt::format("add a line such as '{}: {}'", key, example));
    return value;
}

}  // namespace executor::model

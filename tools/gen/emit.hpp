#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "src/core/result.hpp"
#include "tools/gen/cpp_text.hpp"
#include "tools/model/model.hpp"

/// Each function writes one generated file. The same model always gives the same text.
namespace executor::gen {

/// Source text, a line at a time.
class Code {
public:
    /// Starts with the notice that the file is generated.
    explicit Code(const model::System& system);

    template <class... Arguments>
    void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        text_ += fmt::format(format, std::forward<Arguments>(arguments)...);
        text_ += '\n';
    }
    void line() { text_ += '\n'; }

    [[nodiscard]] const std::string& text() const noexcept { return text_; }

private:
    std::string text_;
};

/// The C++ names that more than one file uses.
class Names {
public:
    explicit Names(const model::System& system);

    /// A message's struct, within its channel's namespace. The messages of a scan share the first one's.
    [[nodiscard]] const std::string& message(std::size_t channel, const can::dbc::Message& message) const {
        return messages_.at({channel, &message});
    }
    /// The full name of the struct that this message shares with another, since one class has both at one port.
    [[nodiscard]] const std::string* alias(std::size_t channel, const can::dbc::Message& message) const {
        const auto found = aliases_.find({channel, &message});
        return found != aliases_.end() ? &found->second : nullptr;
    }
    /// Of a scan with pages, within its channel's namespace.
    [[nodiscard]] const std::string& paged_scan(std::size_t edge) const { return paged_scans_.at(edge); }
    /// The first task whose Io and Parameters this one can share, which may be itself.
    [[nodiscard]] std::size_t prototype(std::size_t task) const { return prototypes_[task]; }
    /// The full name of the type that an edge carries.
    [[nodiscard]] const std::string& payload(std::size_t edge) const { return payloads_[edge]; }
    /// The full name of an edge's message struct.
    [[nodiscard]] std::string element(const model::System& system, std::size_t edge) const;

private:
    void share_messages(const model::System& system);
    void find_prototypes(const model::System& system);

    std::map<std::pair<std::size_t, const can::dbc::Message*>, std::string> messages_;
    std::map<std::pair<std::size_t, const can::dbc::Message*>, std::string> aliases_;
    std::map<std::size_t, std::string> paged_scans_;
    std::vector<std::size_t> prototypes_;
    std::vector<std::string> payloads_;
};

/// "system.yaml:12"
[[nodiscard]] std::string position_of(const model::Location& location);
[[nodiscard]] std::string layout_literal(const can::detail::SignalLayout& layout);

/// In the generated code.
[[nodiscard]] std::string name_of(const model::Type& type);

/// Of its fields, in order.
[[nodiscard]] std::vector<std::string> field_names(const model::System& system, const model::Type& type);

[[nodiscard]] std::string emit_types(const model::System& system);
[[nodiscard]] std::string emit_messages(const model::System& system, const Names& names);
[[nodiscard]] std::string emit_ports(const model::System& system, const Names& names);

struct UserCode {
    std::vector<std::filesystem::path> headers;       ///< where the tasks' classes are
    std::vector<std::filesystem::path> kernel_files;  ///< portable kernels
    std::vector<std::filesystem::path> include_folders;
    std::string program{};            ///< its name; empty: the system's
    std::vector<std::string> nvcc{};  ///< the command that compiles networks' kernels; or none
};

[[nodiscard]] std::string emit_tables(const model::System& system, const Names& names, const UserCode& user,
                                      const std::string& opencl_source);
[[nodiscard]] std::string emit_main(const model::System& system);
[[nodiscard]] std::string emit_cuda_kernels(const model::System& system, const UserCode& user);

/// The types and kernels as one OpenCL source, with their quoted includes in place. Adds what it reads to `files`.
[[nodiscard]] Result<std::string> opencl_source(const model::System& system, const UserCode& user,
                                                std::vector<std::filesystem::path>& files);

}  // namespace executor::gen

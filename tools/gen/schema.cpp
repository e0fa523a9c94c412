#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/gen/present.hpp"
#include "tools/model/keys.hpp"

namespace executor::gen {
namespace {

using Json = nlohmann::json;
using model::Key;

/// A variant may leave any key to its base, and remove any with a null.
Json schema_of(const model::Section& section, bool is_variant);

/// Any scalar may be quoted.
Json scalar_schema(const Key& key) {
    const auto quantity = [](const char* units, bool may_be_plain) {
        return Json{{"type", may_be_plain ? Json{"string", "number"} : Json("string")},
                    {"pattern", fmt::format("^ *\\+?[0-9.]+ *({}){} *$", units, may_be_plain ? "?" : "")}};
    };
    switch (key.kind) {
        case Key::Kind::integer: {
            Json forms{{{"type", "integer"}, {"minimum", key.lowest}, {"maximum", key.highest}},
                       {{"type", "string"}, {"pattern", "^ *\\+?[0-9]+ *$"}}};
            if (!key.choices.empty()) forms.push_back({{"enum", key.choices}});
            return {{"anyOf", forms}};
        }
        case Key::Kind::boolean: return {{"type", {"boolean", "string"}}, {"examples", {true, false}}};
        case Key::Kind::duration:
            return {{"anyOf", {quantity("[^ 0-9.]+", false), {{"const", 0}}}}, {"examples", {"10ms", "50us"}}};
        case Key::Kind::size:
        case Key::Kind::bitrate: return quantity("[^ 0-9.]+", true);
        case Key::Kind::choice: return {{"enum", key.choices}};
        default: return {{"type", {"string", "number", "boolean", "array"}}};
    }
}

Json schema_of(const Key& key, bool is_variant) {  // NOLINT(misc-no-recursion): the tables form a tree
    const Json map{"object", "null"};
    Json json = scalar_schema(key);
    if (key.kind == Key::Kind::section) {
        json = schema_of(*key.section, is_variant);
        if (key.is_list) json = {{"anyOf", {json, {{"type", "array"}, {"items", json}}}}};
    } else if (key.kind == Key::Kind::ports) {
        Json port{{"type", {"string", "null"}}};
        if (key.section != nullptr) port = {{"anyOf", {port, schema_of(*key.section, is_variant)}}};
        json = {{"type", {"string", "array", "object", "null"}}, {"items", port}, {"additionalProperties", port}};
    } else if (key.kind == Key::Kind::named) {
        json = {{"type", map},
                {"properties", {{"<<", true}}},
                {"additionalProperties", schema_of(*key.section, is_variant)}};
    } else if (key.kind == Key::Kind::values) {
        json = {{"type", map}};
        if (key.section != nullptr)
            json["additionalProperties"]["anyOf"] = {schema_of(*key.section, is_variant), key.name == "types"
                                                                                              ? Json{{"type", "object"}}
                                                                                              : scalar_schema({})};
    } else if (key.section != nullptr) {
        json = {{"anyOf", {json, schema_of(*key.section, is_variant)}}};
    } else if (key.is_list) {
        json = {{"anyOf", {json, {{"type", {"array", "null"}}, {"items", json}}}}};
    }
    if (is_variant) json = {{"anyOf", {json, {{"type", "null"}}}}};
    json["description"] = key.help;
    return json;
}

Json schema_of(const model::Section& section, bool is_variant) {  // NOLINT(misc-no-recursion)
    Json json{
        {"type", {"object", "null"}}, {"additionalProperties", false}, {"patternProperties", {{"^(x-|<<$)", true}}}};
    for (const Key& key : section) {
        json["properties"][key.name] = schema_of(key, is_variant);
        if (!key.example.empty() && !is_variant) json["required"].push_back(key.name);
    }
    return json;
}

}  // namespace

std::string schema(bool of_target) {
    const auto& keys = model::all_keys();
    Json json = of_target ? schema_of(keys.target, false)
                          : Json{{"if", {{"required", {"extends"}}}},
                                 {"then", schema_of(keys.system, true)},
                                 {"else", schema_of(keys.system, false)}};
    json["$schema"] = "http://json-schema.org/draft-07/schema#";
    json["title"] = of_target ? "An executor target" : "An executor system";
    json["type"] = "object";
    return json.dump(2) + "\n";
}

}  // namespace executor::gen

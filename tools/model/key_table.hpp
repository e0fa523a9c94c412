#pragma once

#include <initializer_list>

#include "tools/model/keys.hpp"

namespace executor::model {

/// Adds keys to a section. The last three calls are about the key before them.
class KeyTable {
public:
    explicit KeyTable(Section& keys) : keys_{keys} {}

    KeyTable& add(const char* name, Key::Kind kind, const char* help) {
        keys_.push_back({name, kind, help});
        return *this;
    }
    KeyTable& number(const char* name, std::int64_t lowest, std::int64_t highest, const char* help) {
        keys_.push_back({name, Key::Kind::integer, help, lowest, highest});
        return *this;
    }
    KeyTable& one_of(const char* name, std::initializer_list<const char*> choices, const char* help) {
        return add(name, Key::Kind::choice, help).among({choices.begin(), choices.end()});
    }
    KeyTable& nest(const char* name, Key::Kind kind, const Section& keys, const char* help) {
        add(name, kind, help).keys_.back().section = &keys;
        return *this;
    }
    KeyTable& scheduling() {
        return number("priority", 1, 99, "The thread's SCHED_FIFO priority")
            .number("cpu", 0, 1023, "The core to pin the thread to");
    }

    KeyTable& in_modes(const char* help) { return add("in_modes", Key::Kind::text, help).or_list(); }

    KeyTable& among(std::vector<std::string> choices) {
        keys_.back().choices = std::move(choices);
        return *this;
    }
    KeyTable& or_list() {
        keys_.back().is_list = true;
        return *this;
    }
    KeyTable& required(const char* example) {
        keys_.back().example = example;
        return *this;
    }

private:
    Section& keys_;
};

}  // namespace executor::model

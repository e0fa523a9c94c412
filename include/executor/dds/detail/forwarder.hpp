#pragma once

#include <cstddef>
#include <cstring>

#include <executor/runtime/ports.hpp>

namespace executor::dds::detail {

/// The task that sends each sample of a subscription as a CAN message. Each has a class of its own, so that they share
/// no generated struct. Threads: its own. Realtime: safe.
template <std::size_t Number>
struct Forwarder {
    template <class Io>
    static void run(Io& io) noexcept {
        if (io.sample.valid()) send(*io.sample, io.message);
    }

    template <class Sample, class Message>
    static void send(const Sample& sample, Sender<Message>& sender) noexcept {
        static_assert(sizeof(Sample) == sizeof(Message), "they have the same fields");
        Message message;
        std::memcpy(static_cast<void*>(&message), &sample, sizeof message);
        sender.send(message);
    }
};

}  // namespace executor::dds::detail

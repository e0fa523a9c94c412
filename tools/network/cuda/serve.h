#pragma once

/// How a team serves its stage. Its first block, the leader, is the gate and the completion too.

#include "gpu/cuda/team_call.hpp"
#include "tools/network/cuda/team.h"

namespace executor::team {

using gpu::detail::TeamCall;

/// The arguments of executor_network_step, as a network's code needs them.
struct Arguments {
    __device__ float* port(int index) const {
        return is_live ? static_cast<float*>(pass->ports[launch.ports[6 + index]]) : nullptr;
    }
    __device__ const unsigned short* half_weights() const {
        return reinterpret_cast<unsigned short*>(launch.values[3]);
    }
    __device__ const float* weights() const { return reinterpret_cast<const float*>(launch.values[4]); }

    const gpu::detail::Launch& launch;
    const gpu::detail::Pass* pass;  ///< only the leader has one
    bool is_live;
};

/// The leader's end of the mailbox; or behind a gate, of the pass.
class Door {
public:
    __device__ Door(const TeamCall& call, gpu::detail::LocalGate& own)
        : call_{call}, own_{open(call, own)}, in_{own.gate, false, threadIdx.x}, out_{own.gate} {}

    /// Returns whether a sample has come.
    __device__ bool await() {
        if (call_.part == TeamCall::Part::steps) return own_.pass.live != 0;
        std::uint64_t word = 0;
        if (!gpu::detail::await_doorbell(call_.gate, sequence_, give_up_, word)) return false;
        in_.unload(word);
        __syncthreads();
        return true;
    }

    /// Returns whether the kernel goes on.
    __device__ bool answer(bool is_live) {
        if (call_.part == TeamCall::Part::steps) return false;
        __syncthreads();
        if (is_live) out_.send(call_.gate, sequence_++);
        const bool stays = __syncthreads_and(is_live && call_.part == TeamCall::Part::resident &&
                                             gpu::detail::device_time_ns() < give_up_) != 0;
        if (threadIdx.x != 0) return stays;
        own_.pass.live = is_live ? 1 : 0;
        gpu::detail::complete(own_.gate, own_.pass, !stays);
        if (!stays) *call_.gate.pass = own_.pass;
        return stays;
    }

private:
    __device__ static gpu::detail::LocalGate& open(const TeamCall& call, gpu::detail::LocalGate& own) {
        if (threadIdx.x == 0) own.copy(call.gate);
        if (threadIdx.x == 0 && call.part == TeamCall::Part::steps) own.pass = *call.gate.pass;
        __syncthreads();
        return own;
    }

    const TeamCall& call_;
    gpu::detail::LocalGate& own_;
    const gpu::detail::Cargo in_;
    const gpu::detail::Answer out_;
    const std::uint64_t give_up_ = gpu::detail::device_time_ns() + gpu::detail::gate_timeout_ns;
    std::uint32_t sequence_ = own_.pass.served + 1;
};

/// The host owns the state. The team works ahead with the one that it gave last, and starts again if it gets another.
template <class Network>
__device__ void serve(const TeamCall& call) {
    constexpr int state_size = Network::state_size;
    float* const assumed = local + Network::local_state;
    float* const kept = exchanged + Network::exchanged_state;
    __shared__ gpu::detail::LocalGate own;
    Door door{call, own};
    Arguments arguments{call.launch, &own.pass, false};
    const bool leads = blockIdx.x == 0;
    Network network;
    network.load(arguments);
    for (bool stays = true, starts_again = false; meet(stays);) {
        network.make_blank();
        for_each<state_size>(threadIdx.x, [&](int i) { word_at(assumed + i) = get(kept + i); });
        meet(true);
        network.work_ahead(arguments);
        if (leads && !starts_again) arguments.is_live = door.await();
        if (leads) network.announce(arguments);
        const Fetched<state_size> given{state_size > 0 ? arguments.port(Network::state_port) : nullptr, 0};
        network.work(arguments);
        if (!leads) continue;
        bool differs = false;
        given.use([&](int i, float number) { differs = differs || __float_as_uint(number) != word_at(assumed + i); });
        starts_again = state_size > 0 && arguments.is_live && __syncthreads_or(differs) != 0;
        if (starts_again) {
            given.use([&](int i, float number) { kept[i] = number; });
            continue;
        }
        if (arguments.is_live) network.deliver(arguments);
        stays = door.answer(arguments.is_live);
        if (arguments.is_live) network.keep_state(kept);
    }
}

}  // namespace executor::team

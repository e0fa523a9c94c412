#pragma once

#include <cuda_runtime_api.h>

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

/// CUDA with no executor, for baselines. Failures throw std::runtime_error.
namespace executor::bench {

inline void check(cudaError_t code) {
    if (code != cudaSuccess) throw std::runtime_error{std::string{"CUDA: "} + cudaGetErrorString(code)};
}

void launch_tiny(cudaStream_t stream, int* counter);
/// The job of the placement suite.
void launch_scramble(cudaStream_t stream, unsigned* words, unsigned count, unsigned rounds);

/// A queue, a mutex and one worker thread.
class PlainWorker {
public:
    PlainWorker() : thread_{[this] { work(); }} {}
    PlainWorker(const PlainWorker&) = delete;
    PlainWorker& operator=(const PlainWorker&) = delete;
    ~PlainWorker() {
        push({});
        thread_.join();
    }

    template <class Function>
    std::future<void> submit(Function function) {
        std::packaged_task<void()> task{function};
        std::future<void> future = task.get_future();
        push(std::move(task));
        return future;
    }

private:
    void push(std::packaged_task<void()> task) {
        {
            const std::lock_guard lock{mutex_};
            tasks_.push_back(std::move(task));
        }
        filled_.notify_one();
    }

    void work() {
        while (true) {
            std::unique_lock lock{mutex_};
            filled_.wait(lock, [this] { return !tasks_.empty(); });
            std::packaged_task<void()> task = std::move(tasks_.front());
            tasks_.pop_front();
            lock.unlock();
            if (!task.valid()) return;
            task();
        }
    }

    std::mutex mutex_;
    std::condition_variable filled_;
    std::deque<std::packaged_task<void()>> tasks_;
    std::thread thread_;
};

}  // namespace executor::bench

#include <cuda_runtime.h>

#include <utility>

#include "tools/bench/networks/exam.hpp"
#include "tools/bench/networks/plain_networks.hpp"
#include "tools/bench/plain_cuda.hpp"

namespace executor::bench {
namespace {

enum class Curve { none, relu, tanh, sigmoid, gelu };

struct Layer {
    const float* weights = nullptr;  ///< those of each output side by side
    const float* bias = nullptr;
};

__device__ int lane() { return threadIdx.x % 32; }
__device__ int warp() { return (blockIdx.x * blockDim.x + threadIdx.x) / 32; }
__device__ float sigmoid(float x) { return 1 / (1 + expf(-x)); }

__device__ float warp_sum(float x) {
    for (int apart = 16; apart > 0; apart /= 2) x += __shfl_xor_sync(~0U, x, apart);
    return x;
}

template <int Count, class Term>
__device__ float sum_of(const Term& term) {
    float sum = 0;
#pragma unroll
    for (int first = 0; first < Count; first += 32) sum += first + lane() < Count ? term(first + lane()) : 0;
    return warp_sum(sum);
}

/// A warp for each output of each row.
template <int From, int To, Curve Bend>
__global__ void linear(const float* rows, Layer norm, Layer layer, const float* residual, float* y) {
    if (warp() >= To) return;
    const float* const x = rows + blockIdx.y * From;
    const float* const w = layer.weights + warp() * From;
    float sum = layer.bias[warp()];
    if (norm.weights == nullptr) {
        sum += sum_of<From>([&](int i) { return x[i] * w[i]; });
    } else {
        const float mean = sum_of<From>([&](int i) { return x[i]; }) / From;
        const float scale = rsqrtf(sum_of<From>([&](int i) { return (x[i] - mean) * (x[i] - mean); }) / From + 1e-5F);
        sum += sum_of<From>([&](int i) { return ((x[i] - mean) * scale * norm.weights[i] + norm.bias[i]) * w[i]; });
    }
    if (Bend == Curve::relu) sum = fmaxf(sum, 0);
    if (Bend == Curve::tanh) sum = tanhf(sum);
    if (Bend == Curve::sigmoid) sum = sigmoid(sum);
    if (Bend == Curve::gelu) sum *= normcdff(sum);
    const int output = blockIdx.y * To + warp();
    if (lane() == 0) y[output] = sum + (residual != nullptr ? residual[output] : 0);
}

/// A block for each of 192 cells, and a warp for each of its gates.
template <int From>
__global__ void lstm_cell(const float* x, const float* w, const float* r, const float* bias, const float* h, float* c,
                          float* next_h) {
    __shared__ float gates[4];
    const int row = threadIdx.x / 32 * 192 + blockIdx.x;
    gates[threadIdx.x / 32] = bias[row] + bias[768 + row] + sum_of<From + 192>([&](int i) {
                                  return i < From ? x[i] * w[row * From + i] : h[i - From] * r[row * 192 + i - From];
                              });
    __syncthreads();
    if (threadIdx.x != 0) return;
    c[blockIdx.x] = sigmoid(gates[2]) * c[blockIdx.x] + sigmoid(gates[0]) * tanhf(gates[3]);
    next_h[blockIdx.x] = sigmoid(gates[1]) * tanhf(c[blockIdx.x]);
}

/// Of 3 x 3 with padding and a ReLU, to half the height and width: by its stride, or else by a pooling. A thread for
/// each output, with the channels innermost in the tensors, and the outputs innermost in the weights.
template <int From, int To, int Height, int Width, bool Pools>
__global__ void convolve(const float* x, Layer layer, float* y) {
    const int output = blockIdx.x * blockDim.x + threadIdx.x;
    const int pixel = output / To;
    float most = 0;
    for (int corner = 0; corner < (Pools ? 4 : 1); ++corner) {
        float sum = layer.bias[output % To];
#pragma unroll
        for (int tap = 0; tap < 9; ++tap) {
            const int row = pixel / (Width / 2) * 2 + corner / 2 + tap / 3 - 1;
            const int column = pixel % (Width / 2) * 2 + corner % 2 + tap % 3 - 1;
            if (row < 0 || row >= Height || column < 0 || column >= Width) continue;
#pragma unroll
            for (int i = 0; i < From; ++i)
                sum = fmaf(x[(row * Width + column) * From + i], layer.weights[(i * 9 + tap) * To + output % To], sum);
        }
        most = fmaxf(most, sum);
    }
    y[output] = most;
}

/// The mean of 128 pixels, a linear layer from 64 to 5, and a softmax, in one block of 1,024 threads.
__global__ void classify(const float* x, Layer layer, float* y) {
    __shared__ float means[64];
    __shared__ float scores[5];
    for (int i = warp(); i < 64; i += 32) means[i] = sum_of<128>([&](int pixel) { return x[pixel * 64 + i]; }) / 128;
    __syncthreads();
    if (warp() < 5)
        scores[warp()] =
            expf(layer.bias[warp()] + sum_of<64>([&](int i) { return means[i] * layer.weights[warp() * 64 + i]; }));
    __syncthreads();
    if (threadIdx.x < 5)
        y[threadIdx.x] = scores[threadIdx.x] / (scores[0] + scores[1] + scores[2] + scores[3] + scores[4]);
}

/// A warp for each of 4 heads of each of 16 tokens.
__global__ void attend(const float* all, float* y) {
    const int head = warp() % 4 * 24;
    float score = 0;
#pragma unroll
    for (int i = 0; i < 24; ++i)
        score = fmaf(all[warp() / 4 * 288 + head + i], all[lane() % 16 * 288 + 96 + head + i], score);
    float most = score;
    for (int apart = 8; apart > 0; apart /= 2) most = fmaxf(most, __shfl_xor_sync(~0U, most, apart));
    score = expf(0.2F * (score - most));
    score /= warp_sum(score) / 2;
    float mixed = 0;
#pragma unroll
    for (int token = 0; token < 16; ++token)
        mixed = fmaf(__shfl_sync(~0U, score, token), all[token * 288 + 192 + head + lane() % 24], mixed);
    if (lane() < 24) y[warp() / 4 * 96 + head + lane()] = mixed;
}

class PlainNetwork final : public IBaseline {
public:
    PlainNetwork(std::string_view name, const std::vector<std::vector<float>>& weights) : next_{weights.data()} {
        check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
        check(cudaMalloc(&pool_, pool_size));
        check(cudaMemset(pool_, 0, pool_size));
        check(cudaMallocHost(&pinned_, (exam.question.size() + exam.answers[0].size()) * sizeof(float)));
        // An LSTM has two graphs, which take turns with two places for its hidden state.
        for (cudaGraphExec_t& executable : graphs_) {
            next_ = weights.data();
            used_ = 0;
            check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeRelaxed));
            float* const x = room(exam.question.size());
            check(cudaMemcpyAsync(x, pinned_, exam.question.size() * sizeof(float), cudaMemcpyDefault, stream_));
            const float* const y = name == "mlp"    ? mlp(x)
                                   : name == "lstm" ? lstm(x, &executable != graphs_)
                                   : name == "cnn"  ? cnn(x)
                                                    : attention(x);
            check(cudaMemcpyAsync(answer().data(), y, answer().size_bytes(), cudaMemcpyDefault, stream_));
            cudaGraph_t graph = nullptr;
            check(cudaStreamEndCapture(stream_, &graph));
            check(cudaGraphInstantiate(&executable, graph));
            cudaGraphDestroy(graph);
        }
        check(cudaDeviceSynchronize());
    }

    ~PlainNetwork() override {
        for (cudaGraphExec_t graph : graphs_) cudaGraphExecDestroy(graph);
        cudaFreeHost(pinned_);
        cudaFree(pool_);
        cudaStreamDestroy(stream_);
    }

    void prepare(std::uint32_t /*question*/) override { std::ranges::copy(exam.question, pinned_); }

    void run(std::uint32_t question) override {
        check(cudaGraphLaunch(graphs_[question % 2], stream_));
        check(cudaStreamSynchronize(stream_));
    }

    void follow_up() override {
        if (!exam.accepts(answered_++, answer())) throw std::runtime_error{"a plain network gave a wrong result"};
    }

private:
    static constexpr std::size_t pool_size = 8 << 20;

    std::span<float> answer() const { return {pinned_ + exam.question.size(), exam.answers[0].size()}; }
    float* room(std::size_t count) { return pool_ + std::exchange(used_, used_ + (count + 63) / 64 * 64); }

    /// The next tensor, transposed if it has `columns`.
    const float* take(std::size_t columns = 1) {
        const std::vector<float>& given = *next_++;
        std::vector<float> turned(given.size());
        for (std::size_t i = 0; i < given.size(); ++i)
            turned[i % columns * (given.size() / columns) + i / columns] = given[i];
        float* const place = room(given.size());
        check(cudaMemcpy(place, turned.data(), turned.size() * sizeof(float), cudaMemcpyDefault));
        return place;
    }

    template <int From, int To, Curve Bend = Curve::none>
    float* dense(const float* x, unsigned rows = 1, Layer norm = {}, const float* residual = nullptr) {
        const Layer layer{take(To), take()};
        float* const y = room(rows * To);
        linear<From, To, Bend><<<{(To + 7) / 8, rows}, 256, 0, stream_>>>(x, norm, layer, residual, y);
        return y;
    }

    template <int From>
    const float* cells(const float* x, bool is_odd) {
        const float* const tensors[]{take(), take(), take()};
        float* const h[]{room(192), room(192)};
        lstm_cell<From>
            <<<192, 128, 0, stream_>>>(x, tensors[0], tensors[1], tensors[2], h[is_odd], room(192), h[!is_odd]);
        return h[!is_odd];
    }

    template <int From, int To, int Height, int Width, bool Pools = false>
    const float* convolution(const float* x) {
        const Layer layer{take(From * 9), take()};
        float* const y = room(Height * Width / 4 * To);
        convolve<From, To, Height, Width, Pools><<<Height * Width / 4 * To / 64, 64, 0, stream_>>>(x, layer, y);
        return y;
    }

    const float* mlp(const float* x) {
        return dense<256, 4>(
            dense<256, 256, Curve::tanh>(dense<256, 256, Curve::relu>(dense<100, 256, Curve::relu>(x))));
    }

    const float* lstm(const float* x, bool is_odd) {
        return dense<192, 2, Curve::sigmoid>(cells<192>(cells<100>(x, is_odd), is_odd));
    }

    const float* cnn(const float* x) {
        x = convolution<32, 64, 32, 16>(convolution<16, 32, 64, 32>(convolution<1, 16, 128, 64, true>(x)));
        const Layer layer{take(5), take()};
        float* const y = room(5);
        classify<<<1, 1024, 0, stream_>>>(x, layer, y);
        return y;
    }

    const float* attention(const float* x) {
        x = dense<8, 96>(x, 16);
        for (int layer = 0; layer < 3; ++layer) {
            const float* const all = dense<96, 288>(x, 16, {take(), take()});
            float* const mixed = room(16 * 96);
            attend<<<16, 128, 0, stream_>>>(all, mixed);
            x = dense<96, 96>(mixed, 16, {}, x);
            x = dense<192, 96>(dense<96, 192, Curve::gelu>(x, 16, {take(), take()}), 16, {}, x);
        }
        return dense<96, 12>(x, 16);
    }

    const std::vector<float>* next_;
    cudaStream_t stream_ = nullptr;
    float* pool_ = nullptr;
    std::size_t used_ = 0;
    float* pinned_ = nullptr;
    cudaGraphExec_t graphs_[2]{};
    std::size_t answered_ = 0;
};

}  // namespace

std::unique_ptr<IBaseline> make_plain_network(std::string_view name, const std::vector<std::vector<float>>& weights) {
    return std::make_unique<PlainNetwork>(name, weights);
}

}  // namespace executor::bench

// ONNX Runtime on one core, as a baseline and as the judge of results. It is a program of its own, since it brings its
// own protobuf and C++ library.
//   executor-bench-onnxruntime SAMPLES MODEL...
// Beside each model it writes random inputs to MODEL.in and their outputs to MODEL.out, as floats, and to MODEL.times
// the nanoseconds of SAMPLES runs, one a millisecond.

#include <onnxruntime_cxx_api.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <random>
#include <thread>

namespace {

void write_floats(const std::string& path, const std::vector<Ort::Value>& tensors) {
    std::ofstream file{path, std::ios::binary};
    for (const Ort::Value& tensor : tensors) {
        file.write(static_cast<const char*>(tensor.GetTensorRawData()),
                   static_cast<std::streamsize>(tensor.GetTensorTypeAndShapeInfo().GetElementCount() * sizeof(float)));
    }
}

void run_model(const Ort::Env& environment, const std::string& path, int samples) {
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1);
    // As the judge, it does just what the graph says.
    options.SetGraphOptimizationLevel(samples > 0 ? ORT_ENABLE_ALL : ORT_DISABLE_ALL);
    Ort::Session session{environment, path.c_str(), options};
    const Ort::AllocatorWithDefaultOptions allocator;
    Ort::IoBinding binding{session};
    std::mt19937 random{1};
    std::vector<Ort::Value> inputs;
    for (std::size_t i = 0; i < session.GetInputCount(); ++i) {
        std::vector<std::int64_t> shape = session.GetInputTypeInfo(i).GetTensorTypeAndShapeInfo().GetShape();
        for (std::int64_t& size : shape) size = size < 0 ? 1 : size;
        Ort::Value& input = inputs.emplace_back(Ort::Value::CreateTensor<float>(allocator, shape.data(), shape.size()));
        std::generate_n(input.GetTensorMutableData<float>(), input.GetTensorTypeAndShapeInfo().GetElementCount(),
                        [&] { return std::normal_distribution<float>{}(random); });
        binding.BindInput(session.GetInputNameAllocated(i, allocator).get(), input);
    }
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    for (std::size_t i = 0; i < session.GetOutputCount(); ++i)
        binding.BindOutput(session.GetOutputNameAllocated(i, allocator).get(), memory);
    const Ort::RunOptions run;
    session.Run(run, binding);
    const std::vector<Ort::Value> outputs = binding.GetOutputValues();
    write_floats(path + ".in", inputs);
    write_floats(path + ".out", outputs);
    // From now on it allocates no output.
    for (std::size_t i = 0; i < outputs.size(); ++i)
        binding.BindOutput(session.GetOutputNameAllocated(i, allocator).get(), outputs[i]);
    std::ofstream times{path + ".times"};
    for (int sample = 0; sample < samples; ++sample) {
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
        const auto began = std::chrono::steady_clock::now();
        session.Run(run, binding);
        times << std::chrono::nanoseconds{std::chrono::steady_clock::now() - began}.count() << '\n';
    }
}

}  // namespace

int main(int argc, char** argv) {
    const Ort::Env environment{ORT_LOGGING_LEVEL_ERROR};
    for (int i = 2; i < argc; ++i) {
        try {
            run_model(environment, argv[i], std::stoi(argv[1]));
        } catch (const std::exception& error) {
            std::cerr << argv[i] << ": " << error.what() << '\n';
            return 1;
        }
    }
    return 0;
}

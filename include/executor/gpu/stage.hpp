#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>

#include <executor/gpu/backend.hpp>
#include <executor/gpu/detail/plan.hpp>

struct CUstream_st;  // what cudaStream_t points to

/// What a GPU stage's class sees. All of it is for start-up: the starting thread calls the class's constructor and
/// record() once. Realtime: unsafe.
namespace executor::gpu {

namespace detail {
class MemoryPool;
struct Access;
/// Copies from the host into the pool, and waits for that.
using Upload = std::function<void(std::uint64_t address, std::span<const std::byte> bytes)>;
}  // namespace detail

/// A view of memory in the GPU's pool, which lives as long as the system.
template <class T>
class Buffer {
public:
    Buffer() = default;

    /// The device address, for native work. Meaningless on OpenCL.
    [[nodiscard]] T* data() const noexcept { return reinterpret_cast<T*>(address_); }  // NOLINT(*-no-int-to-ptr)
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

private:
    friend class Setup;
    friend class Recorder;
    friend struct detail::Access;
    Buffer(std::uint64_t address, std::size_t size) noexcept : address_{address}, size_{size} {}

    std::uint64_t address_ = 0;
    std::size_t size_ = 0;
};

/// Stands for the current sample of a topic: Port<const T> for an input, Port<T> for an output.
template <class T>
class Port {
    friend class Recorder;
    friend struct detail::Access;
    explicit Port(std::int8_t index) noexcept : index_{index} {}

    std::int8_t index_;
};

/// How many items a kernel runs for. y and z go up to 65,535.
struct Extent {
    std::uint32_t x = 1;
    std::uint32_t y = 1;
    std::uint32_t z = 1;
};

class Setup {
public:
    /// Zero at the start; it keeps its content from one sample to the next. A full pool stops the start.
    template <class T>
    [[nodiscard]] Buffer<T> scratch(std::size_t count) {
        static_assert(std::is_trivially_copyable_v<T>, "device memory holds plain data");
        return {allocate(count, sizeof(T)), count};
    }

    /// A copy of `values`, made now, which kernels read: an array, a vector or a span.
    template <class Range>
    [[nodiscard]] auto constant(const Range& values) {
        using T = std::remove_cvref_t<decltype(*std::data(values))>;
        return constant<T>(std::as_bytes(std::span{std::data(values), std::size(values)}));
    }
    /// The same from bytes, such as those of a `file` parameter. They must be a whole number of T.
    template <class T>
    [[nodiscard]] Buffer<const T> constant(std::span<const std::byte> bytes) {
        static_assert(std::is_trivially_copyable_v<T>, "device memory holds plain data");
        return {upload(bytes, sizeof(T)), bytes.size() / sizeof(T)};
    }

    [[nodiscard]] GpuBackend backend() const noexcept { return backend_; }

private:
    friend struct detail::Access;
    friend class Recorder;
    Setup(detail::MemoryPool& pool, GpuBackend backend, detail::Upload upload) noexcept
        : pool_{&pool}, backend_{backend}, upload_{std::move(upload)} {}
    std::uint64_t allocate(std::size_t count, std::size_t size);
    std::uint64_t upload(std::span<const std::byte> bytes, std::size_t element_size);

    detail::MemoryPool* pool_;
    GpuBackend backend_;
    detail::Upload upload_;
};

/// What native CUDA work leaves behind.
enum class Native : std::uint8_t {
    keeps_state,  ///< it must be skipped when a gate times out, which slows every sample
    stateless     ///< no later sample reads what it writes, so it may also run then, on dummy ports
};

/// Notes a stage's work. It is replayed for each sample, each step after the one before.
class Recorder {
public:
    /// Each argument is a port, a buffer or a number, to match the kernel's parameters.
    template <class... Parameters, class... Arguments>
    void launch(const detail::Kernel<Parameters...>& kernel, Extent extent, const Arguments&... arguments) {
        static_assert(sizeof...(Parameters) == sizeof...(Arguments), "the kernel takes another number of arguments");
        detail::KernelStep step{kernel.name, kernel.run_on_host, {pass_, {extent.x, extent.y, extent.z}, {}, {}}, {}};
        (bind<Parameters>(step, arguments), ...);
        steps_->emplace_back(std::move(step));
    }

    /// Work for one backend. A callable that takes a cudaStream_t enqueues CUDA work on it, and one that takes nothing
    /// runs on the host backend. It is kept until the system stops. Any other backend refuses the stage.
    /// CUDA work also runs at the start, on dummy ports; what that does to scratch memory is undone.
    template <class Work>
    void native(Work work, Native kind = Native::keeps_state) {
        if constexpr (std::is_invocable_v<Work>) {
            steps_->emplace_back(
                detail::NativeStep{GpuBackend::HOST, [work = std::move(work)](void*) mutable { work(); }});
        } else {
            const auto run = [work = std::move(work)](void* stream) mutable {
                work(static_cast<CUstream_st*>(stream));
            };
            steps_->emplace_back(detail::NativeStep{GpuBackend::CUDA, run, kind == Native::keeps_state});
        }
    }

    /// For native work: a fixed place in device memory that points to the port's sample while the stage runs.
    template <class T>
    [[nodiscard]] T* const* current(Port<T> port) const noexcept {
        return reinterpret_cast<T* const*>(pass_->ports + port.index_);
    }

    /// For a library that binds its tensors once: the port's sample at an address that never changes. An input is
    /// copied there at this point of the steps, and an output from there after the stage's last. Not on OpenCL.
    template <class T>
    [[nodiscard]] Buffer<T> fixed(Port<T> port) {
        return {fix(port.index_, sizeof(T), std::is_const_v<T>), 1};
    }

private:
    friend struct detail::Access;
    using Kind = detail::ArgumentType::Kind;
    Recorder(Setup& setup, detail::Steps& steps, const detail::Pass* pass) noexcept
        : setup_{&setup}, steps_{&steps}, pass_{pass} {}
    std::uint64_t fix(std::int8_t port, std::size_t size, bool is_input);
    void end_stage();

    static void add(detail::KernelStep& step, detail::ArgumentType type, std::uint64_t value, std::int8_t port = -1) {
        step.launch.values[step.types.size()] = value;
        step.launch.ports[step.types.size()] = port;
        step.types.push_back(type);
    }

    template <class Parameter, class T>
    static void bind(detail::KernelStep& step, const Port<T>& port) {
        static_assert(std::is_pointer_v<Parameter> && std::is_convertible_v<T*, Parameter>,
                      "this port does not match the kernel's parameter");
        add(step, {Kind::pointer, 8}, 0, port.index_);
    }

    template <class Parameter, class T>
    static void bind(detail::KernelStep& step, const Buffer<T>& buffer) {
        static_assert(std::is_pointer_v<Parameter> && std::is_convertible_v<T*, Parameter>,
                      "this buffer does not match the kernel's parameter");
        add(step, {Kind::pointer, 8}, buffer.address_);
    }

    template <class Parameter, class Number>
    static void bind(detail::KernelStep& step, const Number& number) {
        static_assert(std::is_arithmetic_v<Parameter> && std::is_arithmetic_v<Number> && sizeof(Parameter) <= 8,
                      "a kernel's argument is a port, a buffer or a number, as its parameter is");
        const auto value = static_cast<Parameter>(number);
        std::uint64_t bytes = 0;
        std::memcpy(&bytes, &value, sizeof value);
        constexpr Kind integer = std::is_signed_v<Parameter> ? Kind::signed_integer : Kind::unsigned_integer;
        add(step, {std::is_floating_point_v<Parameter> ? Kind::floating : integer, sizeof value}, bytes);
    }

    Setup* setup_;
    detail::Steps* steps_;
    detail::Steps last_steps_;
    const detail::Pass* pass_;
};

namespace detail {

/// Lets the library and generated code make what users only receive.
struct Access {
    static Setup setup(MemoryPool& pool, GpuBackend backend, Upload upload) noexcept {
        return {pool, backend, std::move(upload)};
    }
    static Recorder recorder(Setup& setup, Steps& steps, const Pass* pass) noexcept { return {setup, steps, pass}; }
    /// After each stage's record().
    static void end_stage(Recorder& recorder) { recorder.end_stage(); }
    /// For the kernels that were recorded last.
    static void offer(Recorder& recorder, const Team& team) {
        std::get<KernelStep>((*recorder.steps_)[recorder.steps_->size() - team.steps]).team = team;
    }
    template <class T>
    static Port<T> port(std::int8_t index) noexcept {
        return Port<T>{index};
    }
    template <class T>
    static Buffer<T> writable(Buffer<const T> buffer) noexcept {
        return {buffer.address_, buffer.size_};
    }
};

/// From a live parameter to the field in which kernels get it.
template <class Field, class Value>
void narrow(Field& field, const Value& value) noexcept {
    if constexpr (std::is_array_v<Field>) {
        for (std::size_t i = 0; i < std::extent_v<Field>; ++i) narrow(field[i], value[i]);
    } else if constexpr (std::is_arithmetic_v<Value>) {
        field = static_cast<Field>(value);
    } else {
        field = value.count();
    }
}

/// A user's stage object, behind its generated adapter.
class IStageCode {
public:
    virtual ~IStageCode() = default;
    virtual void record(Recorder& recorder) = 0;
};

}  // namespace detail
}  // namespace executor::gpu

#pragma once

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

namespace executor::detail {

/// Owns one object behind its interface: inside itself if it fits, and otherwise on the heap. Move-only.
/// Threads: one at a time. Realtime: safe for an object that fits.
template <class Interface>
class Box {
    static constexpr std::size_t capacity = 96;

public:
    // NOLINTBEGIN(misc-redundant-expression): both sides may be equal
    template <class Object>
    static constexpr bool fits =
        sizeof(Object) <= capacity &&
        alignof(Object) <= alignof(std::max_align_t) && std::is_nothrow_move_constructible_v<Object>;
    // NOLINTEND(misc-redundant-expression)

    // NOLINTBEGIN(*-member-init, *-use-equals-default): the storage is not zeroed
    Box() noexcept {}
    template <class Object, class... Arguments>
    explicit Box(std::in_place_type_t<Object> /*type*/, Arguments&&... arguments) {
        if constexpr (fits<Object>) {
            object_ = new (storage_) Object(std::forward<Arguments>(arguments)...);
            move_ = [](Interface* from, void* to) noexcept -> Interface* {
                return new (to) Object(std::move(*static_cast<Object*>(from)));
            };
        } else {
            object_ = new Object(std::forward<Arguments>(arguments)...);
        }
    }
    Box(Box&& other) noexcept { take(other); }
    // NOLINTEND(*-member-init, *-use-equals-default)
    Box& operator=(Box&& other) noexcept {
        reset();
        take(other);
        return *this;
    }
    ~Box() { reset(); }

    void reset() noexcept {
        Interface* object = std::exchange(object_, nullptr);
        if (std::exchange(move_, nullptr) != nullptr) {
            object->~Interface();
        } else {
            delete object;
        }
    }
    Interface* operator->() const noexcept { return object_; }
    explicit operator bool() const noexcept { return object_ != nullptr; }

private:
    void take(Box& other) noexcept {
        move_ = other.move_;
        object_ = move_ != nullptr ? move_(other.object_, storage_) : std::exchange(other.object_, nullptr);
        other.reset();
    }

    Interface* object_ = nullptr;
    Interface* (*move_)(Interface*, void*) noexcept = nullptr;   // null: the object is on the heap
    alignas(std::max_align_t) unsigned char storage_[capacity];  // NOLINT(*-avoid-c-arrays)
};

}  // namespace executor::detail

#pragma once

#include <span>
#include <utility>
#include <vector>

#include "core/portable.hpp"
#include "device/device.hpp"

namespace coldfield {

// An owning array on one device. Kernels take its data() pointer. New memory is not initialised.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Device device, Index size)
      : device_(device), size_(size), data_(static_cast<T*>(allocate(device, bytes()))) {}
  Buffer(Device device, std::span<const T> host) : Buffer(device, std::ssize(host)) { upload(host.data()); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { release(device_, data_); }

  Device device() const { return device_; }
  Index size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::size_t bytes() const { return static_cast<std::size_t>(size_) * sizeof(T); }
  T* data() { return data_; }
  const T* data() const { return data_; }

  // These four are for buffers on the CPU.
  T& operator[](Index i) { return data_[i]; }
  const T& operator[](Index i) const { return data_[i]; }
  std::span<T> span() { return {data_, static_cast<std::size_t>(size_)}; }
  std::span<const T> span() const { return {data_, static_cast<std::size_t>(size_)}; }

  void zero() { zero_bytes(data_, device_, bytes()); }
  void upload(const T* host) { copy_bytes(data_, device_, host, Device::cpu, bytes()); }
  void download(T* host) const { copy_bytes(host, Device::cpu, data_, device_, bytes()); }
  std::vector<T> to_vector() const {
    std::vector<T> host(size_);
    download(host.data());
    return host;
  }
  Buffer copy_to(Device device) const {
    Buffer copy(device, size_);
    copy_bytes(copy.data_, device, data_, device_, bytes());
    return copy;
  }
  // Gives the contents up. It copies only if they are on the other device.
  Buffer move_to(Device device) {
    Buffer taken(std::move(*this));
    return device == taken.device_ ? std::move(taken) : taken.copy_to(device);
  }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(size_, other.size_);
    std::swap(data_, other.data_);
  }

  Device device_ = Device::cpu;
  Index size_ = 0;
  T* data_ = nullptr;
};

}  // namespace coldfield

// XXH3-128 digests, as `xxh128sum` prints them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace coldfield {

std::string hash_bytes(const void* data, std::size_t size);
std::string hash_file(const std::string& path, int threads = 1);

// The digest of bytes that come in pieces.
class Hasher {
 public:
  Hasher();
  ~Hasher();
  void add(const void* data, std::size_t size);
  std::string digest() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace coldfield

#include "core/hash.hpp"

#define XXH_INLINE_ALL  // compiles it for this build's vector instructions
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <vector>

#include "core/error.hpp"

namespace coldfield {
namespace {

std::string hex(XXH128_hash_t digest) {
  std::array<char, 33> text{};
  std::snprintf(text.data(), text.size(), "%016lx%016lx", digest.high64, digest.low64);
  return text.data();
}

}  // namespace

std::string hash_bytes(const void* data, std::size_t size) { return hex(XXH3_128bits(data, size)); }

struct Hasher::State : XXH3_state_t {};

Hasher::Hasher() : state_(std::make_unique<State>()) { XXH3_128bits_reset(state_.get()); }
Hasher::~Hasher() = default;
void Hasher::add(const void* data, std::size_t size) { XXH3_128bits_update(state_.get(), data, size); }
std::string Hasher::digest() const { return hex(XXH3_128bits_digest(state_.get())); }

std::string hash_file(const std::string& path, int threads) {
  constexpr std::size_t block_bytes = std::size_t{1} << 18;
  Hasher hasher;
  // Reading is slower than hashing, so threads read the blocks of a large file and hash them in turn.
  std::error_code no_size;
  const std::size_t size = std::filesystem::file_size(path, no_size);
  const std::size_t shared_blocks =
      no_size || threads < 2 || size < 256 * block_bytes ? 0 : size / block_bytes;
  bool whole = true;
#pragma omp parallel num_threads(std::max(threads, 1)) if (shared_blocks > 0) reduction(&& : whole)
  if (shared_blocks > 0) {
    std::ifstream own(path, std::ios::binary);
    std::vector<char> block(block_bytes);
#pragma omp for ordered schedule(static, 1)
    for (std::size_t i = 0; i < shared_blocks; ++i) {
      whole = own.seekg(static_cast<std::streamoff>(i * block_bytes)).read(block.data(), block_bytes).good();
#pragma omp ordered
      hasher.add(block.data(), block_bytes);
    }
  }
  std::ifstream file(path, std::ios::binary);
  if (shared_blocks > 0) file.seekg(static_cast<std::streamoff>(shared_blocks * block_bytes));
  std::vector<char> block(block_bytes);
  while (file.read(block.data(), std::ssize(block)) || file.gcount() > 0) {
    hasher.add(block.data(), file.gcount());
  }
  if (!whole || !file.eof()) fail("cannot read '", path, "'; check the path and its permissions");
  return hasher.digest();
}

}  // namespace coldfield

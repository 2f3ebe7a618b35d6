#include "core/hash.hpp"

#define XXH_INLINE_ALL  // compiles it for this build's vector instructions
#include <xxhash.h>

#include <array>
#include <cstdio>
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

std::string hash_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  std::vector<char> block(std::size_t{1} << 18);
  while (file.read(block.data(), std::ssize(block)) || file.gcount() > 0) {
    XXH3_128bits_update(&state, block.data(), file.gcount());
  }
  if (!file.eof()) fail("cannot read '", path, "'; check the path and its permissions");
  return hex(XXH3_128bits_digest(&state));
}

}  // namespace coldfield

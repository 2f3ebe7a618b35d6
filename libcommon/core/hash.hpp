// XXH3-128 digests, as `xxh128sum` prints them.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

namespace coldfield {

std::string hash_bytes(const void* data, std::size_t size);
// Of the pieces that next() gives in turn, up to the first empty one.
std::string hash_pieces(const std::function<std::span<const std::byte>()>& next);
std::string hash_file(const std::string& path, int threads = 1);

}  // namespace coldfield

#include "device/kernel_cache.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "io/pending_file.hpp"

namespace coldfield {
namespace {

std::string digest(const std::string& bytes) { return hash_bytes(bytes.data(), bytes.size()); }

}  // namespace

std::string cache_folder() {
  for (const auto& [variable, below] :
       {std::pair{"COLDFIELD_CACHE", ""}, {"XDG_CACHE_HOME", "/coldfield"}, {"HOME", "/.cache/coldfield"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return cat(value, below);
  }
  return "";
}

std::string cached(const std::string& key, const std::function<std::string()>& make) {
  const std::string folder = cache_folder();
  if (folder.empty()) return make();
  const std::string name = digest(key);
  const std::string path = cat(folder, "/", name, ".kernel");

  // An entry is a digest of its name and its bytes, then the bytes.
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path, ignored)) {
    std::ifstream file(path, std::ios::binary);
    const std::string entry(std::istreambuf_iterator<char>(file), {});
    const std::string bytes = entry.substr(std::min(name.size(), entry.size()));
    if (entry.starts_with(digest(name + bytes))) return bytes;
  }
  const std::string bytes = make();
  try {
    std::filesystem::create_directories(folder, ignored);
    io::write_text_file(path, digest(name + bytes) + bytes);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next run compiles again
  }
  return bytes;
}

}  // namespace coldfield

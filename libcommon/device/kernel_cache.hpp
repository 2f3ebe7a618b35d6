// Compiled kernels on disk. Jobs may share the folder; a damaged or read-only one only costs a compilation.
#pragma once

#include <functional>
#include <string>

namespace coldfield {

// $COLDFIELD_CACHE, else $XDG_CACHE_HOME/coldfield, else ~/.cache/coldfield. Empty if none is set.
std::string cache_folder();

// The bytes stored for `key`, or else what `make` gives, which is then stored.
std::string cached(const std::string& key, const std::function<std::string()>& make);

}  // namespace coldfield

#include "device/kernel_cache.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>

#include "core/text.hpp"

namespace coldfield {
namespace {

namespace fs = std::filesystem;

class KernelCache : public testing::Test {
 protected:
  void SetUp() override { setenv("COLDFIELD_CACHE", folder.c_str(), 1); }
  void TearDown() override {
    fs::remove_all(folder);
    setenv("COLDFIELD_CACHE", usual.c_str(), 1);
  }
  std::string get(const std::string& key) {
    return cached(key, [&] {
      ++compilations;
      return std::string(100000, key[0]);
    });
  }

  std::string usual = cache_folder();
  fs::path folder = fs::temp_directory_path() / cat("coldfield-cache-", getpid());
  std::atomic<int> compilations = 0;
};

TEST_F(KernelCache, CompilesEachKeyOnce) {
  for (const std::string key : {"a", "b", "a", "b"}) EXPECT_EQ(get(key), std::string(100000, key[0]));
  EXPECT_EQ(compilations, 2);
}

TEST_F(KernelCache, ReplacesADamagedEntry) {
  get("a");
  const fs::path entry = fs::directory_iterator(folder)->path();
  std::fstream(entry).seekp(5000) << 'x';
  EXPECT_EQ(get("a"), std::string(100000, 'a'));
  fs::resize_file(entry, 7);
  EXPECT_EQ(get("a"), std::string(100000, 'a'));
  get("a");
  EXPECT_EQ(compilations, 3);
}

TEST_F(KernelCache, WorksWhereItCannotWrite) {
  std::ofstream(folder) << "a file, where the folder should be";
  EXPECT_EQ(get("a"), std::string(100000, 'a'));
}

TEST_F(KernelCache, IsSafeForConcurrentJobs) {
  std::vector<std::future<std::string>> jobs(16);
  for (auto& job : jobs) job = std::async(std::launch::async, [&] { return get("a"); });
  for (auto& job : jobs) EXPECT_EQ(job.get(), std::string(100000, 'a'));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

}  // namespace
}  // namespace coldfield

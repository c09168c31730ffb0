#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include <tulle/tensor.hpp>

namespace tulle::cli {

/// Files that appear together or not at all. Until `commit`, each has a temporary name beside its destination.
class OutputFiles {
 public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  void add(const std::filesystem::path& destination, const Tensor& tensor);
  void add(const std::filesystem::path& destination, std::string_view text);
  void commit();

 private:
  std::filesystem::path stage(const std::filesystem::path& destination);

  std::vector<std::filesystem::path> destinations_;
};

}  // namespace tulle::cli

#pragma once

#include <filesystem>
#include <functional>
#include <list>
#include <string_view>

#include <tulle/tensor.hpp>

#include "runtime/files/output.hpp"

namespace tulle {

/// Files that appear together or not at all.
class OutputFiles {
 public:
  void add(const std::filesystem::path& destination, const Tensor& tensor);
  void add(const std::filesystem::path& destination, std::string_view text);
  void commit();

 private:
  void add(const std::filesystem::path& destination, bool compressed, const std::function<void(OutputFile&)>& fill);

  std::list<OutputFile> files_;
};

}  // namespace tulle

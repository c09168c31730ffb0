#include "compiler/cli/manifest.hpp"

#include "compiler/cli/reading.hpp"
#include "runtime/support/strict_json.hpp"

namespace tulle::cli {
namespace {

constexpr int manifest_version = 1;

/// The value of a key that may be left out.
template <class T>
T field(const Json& kernel, const char* key, std::string_view expected) try {
  return kernel.value(key, T());
} catch (const Json::type_error&) {
  fail("'{}' must be {}", key, expected);
}

std::string required_text(const Json& kernel, const char* key) {
  if (!kernel.contains(key)) fail("it has no '{}'", key);
  return field<std::string>(kernel, key, "a string");
}

Request request_of(const Json& kernel, const std::filesystem::path& folder) {
  Request request{.notation = required_text(kernel, "program"),
                  .formats = field<Named>(kernel, "formats", "an object of strings"),
                  .types = field<Named>(kernel, "types", "an object of strings")};
  if (kernel.contains("type")) request.types[""] = required_text(kernel, "type");
  for (const std::string& name : field<std::vector<std::string>>(kernel, "outputs", "a list of names")) {
    request.outputs[name] = "";
  }
  for (const auto& [index, extent] : field<std::map<std::string, Json>>(kernel, "extents", "an object of numbers")) {
    request.extents[index] = extent.dump();
  }
  if (kernel.contains("target")) {
    const std::string target = required_text(kernel, "target");
    if (target != "cpu" && target != "cuda") fail("the target is '{}', not cpu or cuda", target);
    request.target = target == "cuda" ? Target::cuda : Target::cpu;
  }
  for (const auto& [name, file] : field<Named>(kernel, "inputs", "an object of file names")) {
    request.inputs[name] = folder / file;
  }
  if (kernel.contains("plan")) request.plan = folder / required_text(kernel, "plan");
  return request;
}

Manifest manifest_of(const Json& json, const std::filesystem::path& folder) {
  if (!json.contains("version")) fail("it must be an object with \"version\": {}", manifest_version);
  if (json["version"] != manifest_version) {
    fail("it has version {}, and this release reads {}", json["version"].dump(), manifest_version);
  }
  check_keys(json, "it", {"version", "kernels"});
  if (!json.contains("kernels") || !json["kernels"].is_array()) fail("it must have a list 'kernels'");
  Manifest manifest;
  for (const Json& kernel : json["kernels"]) {
    try {
      check_keys(kernel, "it",
                 {"name", "program", "formats", "type", "types", "outputs", "extents", "target", "inputs", "plan"});
      manifest.emplace_back(required_text(kernel, "name"), request_of(kernel, folder));
    } catch (const Error& error) {
      fail("kernel {}: {}", manifest.size() + 1, error.what());
    }
  }
  return manifest;
}

}  // namespace

Manifest read_manifest(const std::filesystem::path& path) {
  const std::string text = read_text(path, "manifest");
  try {
    return manifest_of(parse_shallow_json(text), path.parent_path());
  } catch (const std::exception& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace tulle::cli

#include "benchmarks/report.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <optional>

#include <nlohmann/json.hpp>

#include "runtime/support/fail.hpp"

namespace tulle::benchmarks {
namespace {

using Json = nlohmann::ordered_json;

struct Summary {
  double mean = 0;
  const InputResult* worst = nullptr;
};

std::optional<Summary> summarize(const RowResult& row, bool only_real) {
  Summary summary;
  int count = 0;
  for (const InputResult& input : row.inputs) {
    if (only_real && !input.is_real) continue;
    ++count;
    summary.mean += std::log(input.ratio());
    if (summary.worst == nullptr || input.ratio() < summary.worst->ratio()) summary.worst = &input;
  }
  if (count == 0) return std::nullopt;
  summary.mean = std::exp(summary.mean / count);
  return summary;
}

std::string duration(double seconds) {
  if (seconds < 1e-6) return fmt::format("{:6.1f} ns", seconds * 1e9);
  return seconds < 1e-3 ? fmt::format("{:6.1f} us", seconds * 1e6) : fmt::format("{:6.2f} ms", seconds * 1e3);
}

std::string processor() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "unknown";
}

Json to_json(const RowResult& row) {
  Json json = {{"name", row.name}, {"goal", row.goal}};
  for (const bool only_real : {true, false}) {
    if (const std::optional<Summary> summary = summarize(row, only_real)) {
      json[only_real ? "real" : "all"] = {{"geometric_mean", summary->mean}, {"worst", summary->worst->ratio()}};
    }
  }
  for (const InputResult& input : row.inputs) {
    Json& entry = json["inputs"][input.input] = {{"ratio", input.ratio()}};
    for (const auto& [side, seconds] : input.timings) entry["seconds"][side] = seconds;
  }
  return json;
}

}  // namespace

double InputResult::ratio() const {
  if (timings.size() < 2) return std::nan("");
  return std::ranges::min(std::span(timings).subspan(1), {}, &Timing::seconds).seconds / timings.front().seconds;
}

void print_input(const InputResult& result) {
  fmt::print("  {:<27} {:5.2f}x", result.input, result.ratio());
  for (const auto& [side, seconds] : result.timings) fmt::print("  | {} {}", side, duration(seconds));
  fmt::print("\n");
  std::fflush(stdout);
}

void print_summary(const RowResult& row) {
  fmt::print("{:<16} goal {:4.1f}", row.name, row.goal);
  for (const bool only_real : {true, false}) {
    if (const std::optional<Summary> summary = summarize(row, only_real)) {
      fmt::print("  | {} {:.2f}x, worst {:.2f}x ({})", only_real ? "real" : "all", summary->mean,
                 summary->worst->ratio(), summary->worst->input);
    }
  }
  fmt::print("\n");
}

void write_json(const std::filesystem::path& path, std::span<const RowResult> rows) {
  Json json = {{"processor", processor()}, {"threads", omp_get_max_threads()}, {"rows", Json::array()}};
  for (const RowResult& row : rows) json["rows"].push_back(to_json(row));
  std::ofstream file(path);
  if (!(file << json.dump(1) << std::endl)) fail("cannot write {}", path.string());
}

}  // namespace tulle::benchmarks

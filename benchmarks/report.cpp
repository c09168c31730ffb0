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

constexpr double megabyte = 1e6;
/// Resident memory moves in huge pages, which would decide the ratio of less data than this.
constexpr double measurable_bytes = 16 * megabyte;

struct Summary {
  double mean = 0;
  const InputResult* worst = nullptr;
};

std::optional<Summary> summarize(const RowResult& row, bool only_real) {
  Summary summary;
  int count = 0;
  for (const InputResult& input : row.inputs) {
    if ((only_real && !input.is_real) || std::isnan(input.ratio())) continue;
    ++count;
    summary.mean += std::log(input.ratio());
    if (summary.worst == nullptr || input.ratio() < summary.worst->ratio()) summary.worst = &input;
  }
  if (count == 0) return std::nullopt;
  summary.mean = std::exp(summary.mean / count);
  return summary;
}

bool has_measurable_memory(const InputResult& input) {
  return input.memory && input.memory->data_bytes >= measurable_bytes;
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
    for (const Timing& timing : input.timings) entry["seconds"][timing.side] = timing.seconds;
    if (input.memory) entry["bytes"] = {{"data", input.memory->data_bytes}, {"peak", input.memory->peak_bytes}};
    if (const std::optional<double> share = input.streaming_share()) entry["streaming_share"] = *share;
    if (!input.tuned.empty()) entry["tuned"] = input.tuned;
  }
  return json;
}

}  // namespace

double InputResult::ratio() const {
  double fastest = std::nan("");
  for (const Timing& peer : std::span(timings).subspan(1)) {
    if (!peer.is_yardstick) fastest = std::fmin(fastest, peer.seconds);
  }
  return fastest / timings.front().seconds;
}

std::optional<double> InputResult::streaming_share() const {
  const auto read = std::ranges::find_if(timings, &Timing::is_yardstick);
  return read == timings.end() ? std::nullopt : std::optional(read->seconds / timings.front().seconds);
}

void print_input(const InputResult& result) {
  fmt::print("  {:<27}", result.input);
  if (!std::isnan(result.ratio())) fmt::print(" {:5.2f}x", result.ratio());
  for (const Timing& timing : result.timings) {
    fmt::print("  | {} {}", timing.side, duration(timing.seconds));
    if (timing.is_yardstick) fmt::print(" ({:.1f} GB/s)", result.memory->data_bytes / timing.seconds / 1e9);
  }
  if (has_measurable_memory(result)) fmt::print("  | memory {:.2f}", result.memory->ratio());
  if (!result.tuned.empty()) fmt::print("  | {}", result.tuned);
  fmt::print("\n");
  std::fflush(stdout);
}

void print_summary(const RowResult& row) {
  fmt::print("{:<24} goal {:5.2f}", row.name, row.goal);
  for (const bool only_real : {true, false}) {
    if (const std::optional<Summary> summary = summarize(row, only_real)) {
      fmt::print("  | {} {:.2f}x, worst {:.2f}x ({})", only_real ? "real" : "all", summary->mean,
                 summary->worst->ratio(), summary->worst->input);
    }
  }
  double memory = std::nan("");
  double share = std::nan("");
  for (const InputResult& input : row.inputs) {
    if (has_measurable_memory(input)) memory = std::fmax(memory, input.memory->ratio());
    share = std::fmin(share, input.streaming_share().value_or(share));
  }
  if (!std::isnan(memory)) fmt::print("  | memory at most {:.2f}", memory);
  if (!std::isnan(share)) fmt::print("  | at least {:.0f}% of a streaming read", 100 * share);
  fmt::print("\n");
}

void print_growth(const RowResult& row, const RowResult& tenfold) {
  for (const InputResult& small : row.inputs) {
    const auto large = std::ranges::find(tenfold.inputs, small.input, &InputResult::input);
    if (large == tenfold.inputs.end()) continue;
    const double before = small.timings.front().seconds;
    const double after = large->timings.front().seconds;
    fmt::print("{:<24} {:<14} time {} to {}: {:5.1f}x  | peak memory {:6.1f} to {:6.1f} MB: {:5.1f}x\n", row.name,
               small.input, duration(before), duration(after), after / before, small.memory->peak_bytes / megabyte,
               large->memory->peak_bytes / megabyte, large->memory->peak_bytes / small.memory->peak_bytes);
  }
}

void write_json(const std::filesystem::path& path, std::span<const RowResult> rows,
                std::span<const RowResult> tenfold) {
  Json json = {{"processor", processor()}, {"threads", omp_get_max_threads()}, {"rows", Json::array()}};
  for (const RowResult& row : rows) json["rows"].push_back(to_json(row));
  for (const RowResult& row : tenfold) json["tenfold"].push_back(to_json(row));
  std::ofstream file(path);
  if (!(file << json.dump(1) << std::endl)) fail("cannot write {}", path.string());
}

}  // namespace tulle::benchmarks

// Whatever happens to the disk cache, the answer is right, and only code that this user compiled for this CPU runs.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <thread>

#include "compiler/jit/clang.hpp"
#include "compiler/jit/disk_cache.hpp"
#include "runtime/support/text_digest.hpp"
#include "tests/jit/fixture.hpp"
#include "tests/support/child.hpp"
#include "tests/support/files.hpp"

namespace tulle::tests {
namespace {

constexpr uid_t nobody = 65534;

class CacheFaults : public Jit {
 protected:
  /// Makes the entry for the source that returns 1 a sound one whose code returns 2, so that running it would show.
  void plant_other_code(const std::string& toolchain = jit::describe_toolchain()) const {
    jit::write_cached_object(text_digest(toolchain) + source_returning(1), jit::compile_object(source_returning(2)));
  }
};

TEST_F(CacheFaults, PlantedCodeWouldRunIfNothingWereWrong) {
  plant_other_code();
  EXPECT_EQ(function<int()>(jit::load(source_returning(1)), "answer")(), 2);
}

TEST_F(CacheFaults, TwelveProcessesRaceOnAColdCache) {
  constexpr int sources = 4;
  std::array<int, 2> gate{};
  ASSERT_EQ(pipe(gate.data()), 0);
  std::vector<pid_t> racers;
  for (int racer = 0; racer < 12; ++racer) {
    racers.push_back(in_child([&] {
      close(gate[1]);
      char nothing = 0;
      ASSERT_EQ(::read(gate[0], &nothing, 1), 0);
      for (int turn = 0; turn < sources; ++turn) outcome_of((racer + turn) % sources);
    }));
  }
  for (const int end : gate) close(end);
  for (const pid_t racer : racers) EXPECT_EQ(status_of(racer), 0);
  EXPECT_EQ(cache_info().entries, sources);
  for (int answer = 0; answer < sources; ++answer) EXPECT_EQ(outcome_of(answer), CacheOutcome::disk);
}

TEST_F(CacheFaults, ReplacesDamagedEntries) {
  outcome_of(1);
  const fs::path entry = only_entry();
  const std::uintmax_t whole = fs::file_size(entry);
  for (const std::uintmax_t size : {std::uintmax_t{0}, std::uintmax_t{10}, whole - 1, whole + 1, whole << 25}) {
    fs::resize_file(entry, size);
    EXPECT_EQ(outcome_of(1), CacheOutcome::miss);
  }
  fs::remove(entry);
  ASSERT_EQ(mkfifo(entry.c_str(), S_IRWXU), 0);
  EXPECT_EQ(outcome_of(1), CacheOutcome::miss);
  EXPECT_EQ(outcome_of(1), CacheOutcome::disk);
}

TEST_F(CacheFaults, NoticesEachCutAndEachAlteredByte) {
  jit::write_cached_object("key", "object");
  const fs::path entry = only_entry();
  const std::string sound = contents_of(entry);
  const auto read_as = [&](const std::string& contents) {
    std::ofstream(entry) << contents;
    return jit::read_cached_object("key");
  };
  for (std::size_t at = 0; at < sound.size(); ++at) {
    std::string altered = sound;
    altered[at] ^= 1;
    EXPECT_EQ(read_as(altered), std::nullopt) << at;
    EXPECT_EQ(read_as(sound.substr(0, at)), std::nullopt) << at;
  }
  EXPECT_EQ(read_as(sound), "object");
}

TEST_F(CacheFaults, AKilledWriterLeavesTheOldEntryAndAFileThatClearingRemoves) {
  const std::string object(4 << 20, 'x');
  jit::write_cached_object("key", object);
  while (cache_info().entries == 1) {
    const pid_t writer = in_child([&] {
      while (true) jit::write_cached_object("key", object);
    });
    while (cache_info().entries == 1) std::this_thread::yield();
    kill(writer, SIGKILL);
    ASSERT_EQ(status_of(writer), SIGKILL);
    ASSERT_TRUE(jit::read_cached_object("key") == object);
  }
  EXPECT_EQ(clear_cache(), 2);
  EXPECT_TRUE(fs::is_empty(cache()));
}

// A limit on the size of files cuts a write short, as a full disk does.
TEST_F(CacheFaults, AFullDiskLeavesNothingBehind) {
  for (const rlim_t room : {0, 100}) {
    const auto load = [&] {
      const rlimit limit{room, room};
      ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
      EXPECT_EQ(outcome_of(1), CacheOutcome::miss);
    };
    EXPECT_EQ(status_of(in_child(load)), 0);
    EXPECT_TRUE(fs::is_empty(cache()));
  }
}

TEST_F(CacheFaults, AFolderThatCannotBeWrittenIsStillRead) {
  const auto load = [&] {
    // Root writes whatever the permissions say.
    if (geteuid() == 0) {
      ASSERT_EQ(chown(cache().parent_path().c_str(), nobody, nobody), 0);
      ASSERT_EQ(seteuid(nobody), 0);
    }
    outcome_of(1);
    fs::permissions(cache(), fs::perms::owner_write, fs::perm_options::remove);
    EXPECT_EQ(outcome_of(1), CacheOutcome::disk);
    EXPECT_EQ(outcome_of(2), CacheOutcome::miss);
    EXPECT_EQ(outcome_of(2), CacheOutcome::miss);
  };
  EXPECT_EQ(status_of(in_child(load)), 0);
  fs::permissions(cache(), fs::perms::owner_all);
}

TEST_F(CacheFaults, WorksWhenTheFolderCannotBeMade) {
  std::ofstream(cache()) << "a file is in the way";
  EXPECT_EQ(outcome_of(1), CacheOutcome::miss);
  EXPECT_EQ(outcome_of(1), CacheOutcome::miss);
}

TEST_F(CacheFaults, IgnoresWhatOthersCanWrite) {
  for (const fs::perms others : {fs::perms::group_write, fs::perms::others_write}) {
    plant_other_code();
    EXPECT_EQ(fs::status(cache()).permissions(), fs::perms::owner_all);
    fs::permissions(cache(), others, fs::perm_options::add);
    EXPECT_EQ(outcome_of(1), CacheOutcome::miss);
    EXPECT_FALSE(cache_info().is_private);
    fs::permissions(cache(), fs::perms::owner_all);
    fs::permissions(only_entry(), others, fs::perm_options::add);
    EXPECT_EQ(outcome_of(1), CacheOutcome::miss);
  }
}

TEST_F(CacheFaults, IgnoresWhatOthersOwn) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a file away";
  for (const bool is_folder : {false, true}) {
    plant_other_code();
    ASSERT_EQ(chown((is_folder ? cache() : only_entry()).c_str(), nobody, nobody), 0);
    EXPECT_EQ(outcome_of(1), CacheOutcome::miss);
  }
}

TEST_F(CacheFaults, FollowsNoLinkOutOfTheFolder) {
  plant_other_code();
  const fs::path entry = only_entry();
  fs::rename(entry, cache().parent_path() / "elsewhere");
  fs::create_symlink("../elsewhere", entry);
  EXPECT_EQ(outcome_of(1), CacheOutcome::miss);
}

TEST_F(CacheFaults, RefusesAnotherProcessorsEntryUnderAnyName) {
  std::string toolchain = jit::describe_toolchain();
  const std::size_t feature = toolchain.find(" +");
  ASSERT_LT(feature, toolchain.find('\n'));
  plant_other_code(toolchain.insert(feature, " +future"));
  const fs::path foreign = only_entry();
  EXPECT_EQ(outcome_of(1), CacheOutcome::miss);
  fs::rename(foreign, cache().parent_path() / "foreign");
  fs::rename(cache().parent_path() / "foreign", only_entry());
  EXPECT_EQ(outcome_of(1), CacheOutcome::miss);
}

}  // namespace
}  // namespace tulle::tests

#include <fcntl.h>
#include <sys/resource.h>
#include <zlib.h>

#include <array>
#include <csignal>

#include "libgpu/io/input.hpp"
#include "libgpu/io/output.hpp"
#include "libgpu/io/plot.hpp"
#include "tests/support/files.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::io {
namespace {

using namespace testing;

std::string gzip(const Scratch& scratch, const std::string& content) {
  gzFile file = gzopen(scratch.path("packed").c_str(), "wb");
  gzwrite(file, content.data(), static_cast<unsigned>(content.size()));
  gzclose(file);
  return scratch.read("packed");
}

TEST(Input, GzipIsKnownByItsBytesAndMayHaveSeveralMembers) {
  const Scratch scratch;
  const std::string large(300'000, 'x');
  EXPECT_EQ(read_input(scratch.write("plain.txt", gzip(scratch, large) + gzip(scratch, "end"))).bytes, large + "end");
  EXPECT_EQ(read_input(scratch.write("not.gz", "text")).bytes, "text");
}

TEST(Input, FailuresNameTheFile) {
  const Scratch scratch;
  const std::string packed = gzip(scratch, "some text that will be cut");
  EXPECT_THAT(
      error_of(Status::bad_file, [&] { read_input(scratch.write("cut", packed.substr(0, packed.size() - 6))); }),
      HasSubstr("cut: the gzip data ends early"));
  EXPECT_THAT(error_of(Status::io, [&] { read_input(scratch.path("absent")); }), HasSubstr("absent: cannot open"));
  EXPECT_THAT(error_of(Status::io, [&] { read_input(scratch.path()); }), HasSubstr("directory"));
}

TEST(Output, LeavesTheOldFileUntilItIsCommitted) {
  const Scratch scratch;
  const std::string path = scratch.write("out", "old");
  Output(path).write("abandoned");
  check_writable(path);
  EXPECT_EQ(scratch.read("out"), "old");
  Output output(path);
  output.print("{}", "new");
  output.commit();
  EXPECT_EQ(scratch.read("out"), "new");
  EXPECT_EQ(scratch.entries(), 1);
}

TEST(Output, WritesThroughALinkAndKeepsPermissions) {
  namespace fs = std::filesystem;
  const Scratch scratch;
  fs::permissions(scratch.write("real", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", scratch.path("link"));
  Output output(scratch.path("link"));
  output.write("new");
  output.commit();
  EXPECT_EQ(scratch.read("real"), "new");
  EXPECT_EQ(fs::status(scratch.path("real")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(Output, RefusesWhatCannotBeWritten) {
  const Scratch scratch;
  EXPECT_THAT(error_of(Status::io, [&] { check_writable(scratch.path("no/such")); }),
              HasSubstr("no/such: cannot write"));
  EXPECT_THAT(error_of(Status::io, [&] { check_writable(scratch.path()); }), HasSubstr("folder"));
  EXPECT_THAT(error_of(Status::io, [] { Output("/dev/full").write("x"); }), HasSubstr("No space"));
}

TEST(Output, HasNoNameThatAKilledProcessCouldLeaveBehind) {
  const Scratch scratch;
  if (!Descriptor(open(scratch.path().c_str(), O_WRONLY | O_TMPFILE, 0600)).is_open()) GTEST_SKIP() << "no O_TMPFILE";
  Output output(scratch.path("out"));
  output.write("half");
  EXPECT_EQ(scratch.entries(), 0);
}

TEST(Output, AClosedPipeAndASizeLimitAreErrorsAndNoSignals) {
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_DFL);
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  close(ends[0]);
  const Descriptor writer(ends[1]);
  EXPECT_THAT(error_of(Status::io, [&] { Output("/dev/fd/" + std::to_string(ends[1])).write("x"); }),
              HasSubstr("Broken pipe"));

  const Scratch scratch;
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{2, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string message = error_of(Status::io, [&] { Output(scratch.path("out")).write("too long"); });
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_THAT(message, HasSubstr("too large"));
}

TEST(Output, SharesTheOffsetOfAnOpenDescriptor) {
  const Scratch scratch;
  const Descriptor file(open(scratch.write("out", "").c_str(), O_WRONLY));
  std::filesystem::create_symlink("/proc/self/fd/" + std::to_string(file.number()), scratch.path("link"));
  Output(scratch.path("link")).write("data");
  ASSERT_EQ(::write(file.number(), "!", 1), 1);
  EXPECT_EQ(scratch.read("out"), "data!");
}

TEST(Output, UsersTextStaysText) {
  EXPECT_EQ(escape_field("plain"), "plain");
  EXPECT_EQ(escape_field("-3"), "-3");
  EXPECT_EQ(escape_field("a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(escape_field("=1+1"), "\"'=1+1\"");

  const Scratch scratch;
  write_charts(scratch.path("a.svg"), {{"<b>&", "x", "y", {{"", {{0, 5}, {0, 5}}}, {"none", {}}}}});
  EXPECT_THAT(scratch.read("a.svg"), AllOf(HasSubstr("&lt;b&gt;&amp;"), Not(HasSubstr("nan")), Not(HasSubstr("inf"))));
}

}  // namespace
}  // namespace libgpu::io

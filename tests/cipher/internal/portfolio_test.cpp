#include "libgpu/cipher/solve/portfolio.hpp"

#include <gtest/gtest.h>

namespace libgpu::cipher {
namespace {

TEST(CipherPortfolio, ItStopsOnceADamagedTextHasStoppedImproving) {
  std::string damaged =
      "THEMILLERSDAUGHTERCAMEHOMELATETHATEVENINGANDFOUNDTHEHOUSEQUITEDARKSHECALLEDFORHERFATHERBUTNOBODYANSWEREDANDWHEN"
      "SHEHADLITTHELAMPSHESAWTHATHISCOATWASGONEFROMTHEDOORONTHETABLETHEREWASALETTERWHICHHEMUSTHAVEWRITTENINGREATHASTE"
      "FORTHEINKHADRUNACROSSTHEPAGEANDSEVERALOFTHEWORDSCOULDNOTBEREADATALLSHESATDOWNBYTHEFIREANDWAITEDFORTHEMORNING";
  for (std::size_t i = 0; i < damaged.size(); i += 10) damaged[i] = "KVWBGP"[i / 10 % 6];
  std::string hidden;
  for (const char letter : damaged) hidden += "QWERTYUIOPASDFGHJKLZXCVBNM"[letter - 'A'];
  const Ciphertext text = parse_ciphertext({"the text", hidden}, {});
  const auto context = open_cpu({});
  const Languages languages(nullptr, Language::english);
  const auto rounds_within = [&](double time_limit) {
    SolveRequest request;
    request.effort.chains = 8;
    request.effort.time_limit = time_limit;
    // The limit sets the portfolio's patience, which is counted in work. The budget has no clock.
    Job job{*context, text, languages, request, AnnealingBudget(Effort())};
    Portfolio portfolio(job);
    int rounds = 0;
    while (portfolio.step()) ++rounds;
    const Arm& leader = *portfolio.leader();
    EXPECT_EQ(portfolio.doubt_about(leader), Doubt::unlike_the_language);
    Letters known;
    for (const char letter : damaged) known.push_back(letter - 'A');
    EXPECT_FALSE(are_different(leader.best->letters, known));
    return rounds;
  };
  EXPECT_LT(rounds_within(0.5), rounds_within(6));
}

}  // namespace
}  // namespace libgpu::cipher

#include <algorithm>
#include <map>

#include "libgpu/ising/formats/problem_file.hpp"
#include "libgpu/ising/formats/solution_file.hpp"
#include "tests/ising/reference.hpp"
#include "tests/support/files.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::ising {
namespace {

using namespace testing;

Problem parse(const std::string& text, std::optional<Kind> kind = {}, const std::string& format = "",
              Index instance = 0) {
  return read_problem({.name = "file", .bytes = text},
                      {.kind = kind, .sense = {}, .format = format, .instance = instance});
}

Problem parse_edges(const std::string& text, io::Header header, const std::string& columns = "") {
  return read_problem({.name = "file", .bytes = text},
                      {.kind = {}, .sense = {}, .format = "", .header = header, .columns = columns});
}

/// Equal on every assignment.
void expect_same(const Problem& problem, const PlainProblem& plain) {
  ASSERT_EQ(problem.kind, plain.kind);
  ASSERT_EQ(problem.variables(), plain.variables);
  for (std::uint64_t bits = 0; bits < 1U << plain.variables; ++bits) {
    ASSERT_NEAR(problem.objective(plain.assignment(bits)), plain.objective(plain.assignment(bits)), 1e-12);
  }
}

PlainProblem plain_problem(Kind kind, std::vector<Term> terms, std::vector<double> linear = {}) {
  return {
      .kind = kind, .sense = usual_sense(kind), .variables = 4, .terms = std::move(terms), .linear = std::move(linear)};
}

TEST(Formats, AWeightedGraphReadsAlikeFromEach) {
  const PlainProblem graph = plain_problem(Kind::maxcut, {{0, 1, 3}, {1, 2, -2}, {2, 3, 0.5}, {0, 3, 1}});
  for (const char* text :
       {"4 4\n1 2 3\n2 3 -2\n3 4 0.5\n4 1 1\n",
        "My graph, 2 of 3\n# rudy\n4;4;\n1;2;3\n2;3;-2\n3;4;0,5\n1;4;1",
        "4 5\n1 2 1\n2 1 2\n2 3 -2\n3 4 0.5\n4 1 1\n",
        "%%MatrixMarket matrix coordinate real symmetric\n% c\n4 4 4\n2 1 3\n3 2 -2\n4 3 0.5\n4 1 1\n",
        "%%MatrixMarket matrix coordinate real general\n4 4 7\n2 1 3\n1 2 3\n3 2 -2\n2 3 -2\n4 3 .5\n3 4 .5\n4 1 1\n",
        "%%MatrixMarket matrix array real symmetric\n4 4\n0\n3\n0\n1\n0\n-2\n0\n0\n0.5\n0\n",
        "c a, b\np edge 4 8\ne 1 2 3\ne 2 1 3\ne 2 3 -2\ne 3 4 0.5\ne 1 4 1\n",
        "0 1 3\n1 2 -2\n2 3 0.5\n3 0 1\n",
        "1,2,3\n2,3,-2\n3,4,0.5\n4,1,1\n",
        "source,target,weight\nb,c,-2\na,b,3\nc,d,0.5\nd,a,1\n",
        "Weight,Type,Target,Source\n-2,x,c,b\n3,x,b,a\n0.5,x,d,c\n1,x,a,d\n",
        "Road map\nfrom,to,km\nb,c,-2\na,b,3\nc,d,0.5\nd,a,1\n",
        "Links of the year\nu v w\n1 2 3\n2 3 -2\n3 4 0.5\n4 1 1\n",
        "10000 20000 3\n20000 30000 -2\n30000 40000 0.5\n40000 10000 1\n",
        "a b 3\nb a 3\nb c -2\nc b -2\nc d 0.5\nd c 0.5\na d 1\nd a 1\n",
        "0 1 {'weight': 3}\n1 2 {'color': 'red', 'weight': -2}\n2 3 {'weight': 0.5}\n3 0 {}\n",
        "0 1 {\"weight\": 3}\n1 2 {'Weight': -2}\n2 3 {'weight': np.float64(0.5)}\n3 0 {}\n",
        "source\ttarget\tweight\tyear\nb\tc\t-2\t2001\nd\ta\t1\t2002\na\tb\t3\t2003\nc\td\t0.5\t2004\n",
        "weight,u,v\n3,1,2\n-2,2,3\n0.5,3,4\n1,4,1\n",
        "1\t\t2\t3\n2\t3\t-2\n3\t4\t\t0.5\n4\t1\t1\n",
        ",d,a,b,c\na,1,0,3,0\nb,0,3,0,-2\nc,0.5,0,-2,0\nd,0,1,0,0.5\n",
        ",1,2,3,4\n1,0,3,0,1\n2,3,0,-2,0\n3,0,-2,0,0.5\n4,1,0,0.5,0\n",
        "col1,col2,col3,col4\n0,3,0,1\n3,0,-2,0\n0,-2,0,0.5\n1,0,0.5,0\n",
        "0 3 0 1\n3 0 -2 0\n0 -2 0 0.5\n1 0 0.5 0\n",
        "0,3,0,1\n0,0,-2,0\n0,0,0,0.5\n0,0,0,0\n",
        ",a,b,c,d\na,0,3,0,1\nb,3,0,-2,0\nc,0,-2,0,0.5\nd,1,0,0.5,0\n",
        ",0,1,2,3\n0,0,3,0,1\n1,3,0,-2,0\n2,0,-2,0,0.5\n3,1,0,0.5,0\n"}) {
    SCOPED_TRACE(text);
    // A bare matrix with a negative entry does not say what it is.
    const std::string_view first_line = std::string_view(text).substr(0, std::string_view(text).find('\n'));
    const bool matrix = first_line.starts_with("%%") || first_line.starts_with("col1") || first_line.starts_with(',') ||
                        first_line == "0 3 0 1" || first_line == "0,3,0,1";
    const Problem problem = parse(text, matrix ? std::optional(Kind::maxcut) : std::nullopt);
    if (matrix) {
      EXPECT_THAT(error_of(Status::bad_file, [&] { parse(text); }), HasSubstr("--problem"));
    }
    expect_same(problem, graph);
    EXPECT_EQ(problem.sense, Sense::maximize);
  }
}

TEST(Formats, AnUnweightedGraphReadsAlikeFromEach) {
  for (const char* text :
       {"4 3\n1 2\n2 3\n3 4\n", "1 2\n2 3\n3 4\n", "Source,Target\nw,x\nx,y\ny,z\n", "p col 4 6\ne 1 2\ne 2 3\ne 3 4\n",
        ",source,target\n0,1,2\n1,2,3\n2,3,4\n", "id,source,target\n7,1,2\n8,2,3\n9,3,4\n",
        "Source,Target,Type\n1,2,Undirected\n2,3,Undirected\n3,4,Undirected\n", "u,v\nAl,Bo\nBo,Cy\nCy,Di\n",
        "person1,person2\nAl,Bo\nBo,Cy\nCy,Di\n", "node1 node2\nnode2 node3\nnode3 node4\n", "u v\nv w\nw x\n",
        "h i\ni j\nj k\n", "node3 node4\nnode2 node3\nnode1 node2\n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n4 4 4\n1 1\n2 1\n3 2\n4 3\n"}) {
    SCOPED_TRACE(text);
    expect_same(parse(text), plain_problem(Kind::maxcut, {{0, 1, 1}, {1, 2, 1}, {2, 3, 1}}));
  }
}

TEST(Formats, AQuboReadsAlikeFromEachAndIsNeverTakenForAGraph) {
  const PlainProblem qubo = plain_problem(Kind::qubo, {{0, 1, -12}, {2, 3, 4}}, {5, 0, -1, 2});
  for (const char* text :
       {"# ObjectiveOffset 0\n4 5\n1 1 5\n1 2 -6\n3 3 -1\n3 4 2\n4 4 2\n",
        "1\n4 5\n1 1 5\n1 2 -6\n3 3 -1\n3 4 2\n4 4 2\n",
        "# Vars Non-zeros\n4 7\n1 1 5\n1 2 -6\n2 1 -6\n3 3 -1\n3 4 2\n4 3 2\n4 4 2\n",
        "c x\np qubo 0 4 3 2\n0 0 5\n2 2 -1\n3 3 2\nc links\n0 1 -12\n2 3 4\n",
        "# vartype=BINARY\n0 0 5\n0 1 -5\n1 0 -7\n2 2 -1\n3 3 2\n2 3 4\n",
        "%%MatrixMarket matrix coordinate integer symmetric\n4 4 5\n1 1 5\n2 1 -6\n3 3 -1\n4 3 2\n4 4 2\n",
        "%%MatrixMarket matrix coordinate real general\n4 4 6\n1 1 5\n2 1 -2\n1 2 -10\n3 3 -1\n4 3 4\n4 4 2\n",
        "5 -6 0 0\n-6 0 0 0\n0 0 -1 4\n0 0 0 2\n"}) {
    SCOPED_TRACE(text);
    const Problem problem = parse(text);
    expect_same(problem, qubo);
    EXPECT_EQ(problem.sense, std::string_view(text).starts_with("1\n") ? Sense::maximize : Sense::minimize);
  }
  expect_same(parse("0 0 5\n0 1 -12\n2 2 -1\n3 3 2\n2 3 4\n", Kind::qubo), qubo);
  expect_same(parse("2\n2 1\n1 2 9\n4 5\n1 1 5\n1 2 -6\n3 3 -1\n3 4 2\n4 4 2\n", {}, "", 2), qubo);
}

TEST(Formats, IsingTermsHaveDimodsSignsAndIsingMatricesThePhysicists) {
  const PlainProblem with_field = plain_problem(Kind::ising, {{0, 1, -2}, {2, 3, 1}}, {-0.5, 0, 0, 0});
  expect_same(parse("# vartype=SPIN\n0 0 0.5\n0 1 2\n2 3 -1\n"), with_field);
  expect_same(parse("4 3\n1 1 0.5\n1 2 2\n3 4 -1\n", Kind::ising), with_field);
  const PlainProblem without = plain_problem(Kind::ising, {{0, 1, -2}, {2, 3, 1}});
  expect_same(parse("0 -2 0 0\n-2 0 0 0\n0 0 0 1\n0 0 1 0\n", Kind::ising), without);
  expect_same(parse("%%MatrixMarket matrix coordinate real symmetric\n4 4 2\n2 1 -2\n4 3 1\n", Kind::ising), without);
}

TEST(Formats, BadAndAmbiguousFilesNameTheLineAndTheCause) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"", "empty"},
      {"1,-2.5,0\n-2.5,2,1\n0,1,-4\n3,0,1\n", "[4, 3], which is not square"},
      {"3 2\n1 2 1\n2 4 1\n", "file:3: vertex 4 is out of range"},
      {"3 2\n0 1 1\n1 2 1\n", "file:2: vertex 0 is out of range"},
      {"3 2\n1 2 nan\n2 3 1\n", "file:2: the weight is 'nan'"},
      {"3 2\n1 2 1\n2 x 1\n", "file:3: a vertex is 'x'"},
      {"3 2\n1 2.5 1\n2 3 1\n", "file:2: a vertex is '2.5'"},
      {"3 4000000000000\n1 2 1\n", "file:2: the file is cut short"},
      {"800 19176\n", "cut short"},
      {"5 9\n1 2\n2 3\n", "cut short"},
      {"4 3\n0 1\n1 2\n2 3\n", "file:2: vertex 0 is out of range"},
      {"4\n1 2\n2 3\n3 4\n", "file:1: this line holds one number"},
      {"{(0, 0): -1,\n (0, 1): 2}\n", "Python literals"},
      {"PK\3\4", "zip archive"},
      {"3 2\n1 2 1\n2 3\n", "file:3: `i j weight` was expected"},
      {"3 1\n1 2 1\n2 3 1\n", "file:3: there are more entries"},
      {"1 2 3 4\n5 6 7 8\n", "[2, 4], which is not square"},
      {"0 1 2 3\n1 0 1\n2 1 0 1\n3 1 1 0\n", "file:2: this row has 3 values"},
      {"%%MatrixMarket matrix coordinate real general\n3 4 1\n1 2 1\n",
       "file:2: the matrix is 3 by 4, which is not square"},
      {"%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 1\n2 1 5\n", "not an undirected graph"},
      {"p qubo 0 3 1 2\n0 0 1\n0 1 2\n", "file:3: the file is cut short"},
      {"p edge 3 1\ne 1 9\n", "file:2: vertex 9"},
      {"2 1\n1 2 1e308\n", "overflows"},
      {"2\n2 1\n1 2 9\n2 1\n1 2 3\n", "--instance"},
      {"0 0 1\n0 1 2\n", "--problem qubo or --problem ising"},
      {"2 2\n1 1 1\n1 2 1\n", "--format mqlib"},
      {"a a 1\na b -2\n", "--problem"},
      {"1 2 0\n2 1 1\n0 1 3\n0 2 3\n3 3 3\n", "--problem"},
      {"1,2,0,0\n2,1,1,0\n0,1,3,0\n0,0,0,1\n", "a diagonal and no negative entry"},
      {"# ObjectiveOffset ten\n2 1\n1 2 1\n", "must give a finite number"},
      {"p edge 9 20\ne 1 2\ne 2 3\n", "--format dimacs"},
      {"1,2,3\n2,3,-2\n3,4,5\n4,1\n", "file:4: this edge has no weight"},
      {"0 1 {'cost': 5}\n1 2 {'cost': 2}\n", "--columns 0,1,NAME"},
      {"from,to,km,toll\na,b,1,2\nb,c,3,4\n", "'km' or 'toll'"},
      {"1 2\n2 3\n3 4\n4 5\n5 NA\n", "file:5: the vertex 'NA' stands among numbers"},
      {"Oslo Rome\nROME Oslo\n", "file:2: the vertex 'ROME' is spelt almost as 'Rome' is"},
      {"a,b\n,2\n2,3\n3,4\n4,5\n", "file:2: a vertex is missing"},
      {"0,1\n1,2\n2,3\n", "--header yes or --header no"},
      {"0,1,2\n1,2,7\n2,3,7\n3,4,7\n", "--header yes or --header no"},
      {"buyer,seller\nann,bob\nbob,cy\n", "--header yes or --header no"},
      {"id,a,b\n7,1,2\n8,2,3\n9,3,4\n10,4,5\n", "--columns"},
      {"a,b,c,d\n0,3,0,\n3,0,2,\n0,2,0,\n1,0,1,\n", "--columns"},
      {"a b\n1 5 6\n2 6 7\n3 7 8\n4 8 9\n", "--columns"},
      {",a,b\n0,1,2\n1,2,3\n", "--format table or --format edges"},
      {"a,b\nb,c\n# dan,a\n", "could be a comment or an edge"},
      {"from,to,amount\na,b,$1\nb,c,$2\n", "'amount' may or may not be the weight"},
      {"row,from,to\n7,a,b\n9,b,c\n12,c,d\n", "'row' may or may not be the weight"},
      {"p,q,r\n7,1,2\n9,2,3\n12,3,4\n13,4,1\n", "may number the edges"},
      {"i,j,Q\n0,1,-1\n1,2,2\n2,3,1\n0,3,1\n", "--problem"},
      {"from,to\na,b\nb,c\nTotal,2\n", "file:4: 'Total,2' could be an edge or a closing remark"},
      {"from,to\na,b\nb,c\n(2 rows)\n", "closing remark"},
      {"2019,2020\nann,bob\nbob,cy\n", "--header"},
      {"0 1 2\n1 2 3\n2 3 4\n", "--format table or --format edges"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(error_of(Status::bad_file, [&] { parse(text); }), HasSubstr(message)) << text;
  }
  EXPECT_THAT(error_of(Status::out_of_memory, [] { parse("900000000000 1\n1 2 1\n"); }),
              HasSubstr("file:1: not enough memory"));
}

TEST(Formats, AnIndexOrAHeaderNeverBecomesAnEdge) {
  const PlainProblem path = plain_problem(Kind::maxcut, {{0, 1, 1}, {1, 2, 1}, {2, 3, 1}});
  for (const char* text : {",a,b\n0,1,2\n1,2,3\n2,3,4\n",
                           ",a,b\n0,w,x\n1,x,y\n2,y,z\n",
                           ",0,1\n0,0,1\n1,1,2\n2,2,3\n",
                           "Unnamed: 0,a,b\n0,1,2\n1,2,3\n2,3,4\n",
                           "\"\",\"p\",\"q\"\n\"1\",1,2\n\"2\",2,3\n\"3\",3,4\n",
                           "\ta\tb\n0\t1\t2\n1\t2\t3\n2\t3\t4\n",
                           "from to\n1 w x\n2 x y\n3 y z\n",
                           "person,friend\nal,bo\nbo,cy\ncy,di\n",
                           "buyer,seller\n1,2\n2,3\n3,4\n",
                           "0,1\nal,bo\nbo,cy\ncy,di\n",
                           "buyer,seller,price\nw,x,1\nx,y,1\ny,z,1\n",
                           ",a,b,price\n0,w,x,1\n1,x,y,1\n2,y,z,1\n",
                           "weight,a,b\n1,w,x\n1,x,y\n1,y,z\n",
                           "#source,target\nw,x\nx,y\ny,z\n",
                           "# weight source target\n1 1 2\n1 2 3\n1 3 4\n",
                           "Road map\nw,x\nx,y\ny,z\n",
                           "X,source,target\n1,w,x\n2,x,y\n3,y,z\n",
                           "#,a,b\n1,1,2\n2,2,3\n3,3,4\n",
                           "X,buyer,seller\n1,1,2\n2,2,3\n3,3,4\n",
                           "...1,a,b\n1,w,x\n2,x,y\n3,y,z\n",
                           ",Unnamed: 0,a,b\n0,0,0,1\n1,1,1,2\n2,2,2,3\n",
                           "\"\",\"X\",\"from\",\"to\"\n\"1\",1,1,2\n\"2\",2,2,3\n\"3\",3,3,4\n",
                           "\"from\" \"to\"\n\"7\" 1 2\n\"12\" 2 3\n\"9\" 3 4\n",
                           "source,target\nw,x\nsource,target\nx,y\ny,z\n",
                           "#a,#b\n#b,#c\n#c,#d\n",
                           "from,to\n5,6\n6,9007199254740992\n9007199254740992,9007199254740993\n",
                           "0 1\n1 2\n2 3\n",
                           "# FromNodeId\tToNodeId\n0\t1\n1\t2\n2\t3\n"}) {
    SCOPED_TRACE(text);
    expect_same(parse(text), path);
  }
  expect_same(parse_edges("0,1\n1,2\n2,3\n", io::Header::absent), path);
  expect_same(parse_edges("0,1\n0,1\n1,2\n2,3\n", io::Header::present), path);
  expect_same(parse_edges("buyer,seller\nw,x\nx,y\ny,z\n", io::Header::present), path);
  expect_same(parse_edges("id,a,b\n7,1,2\n8,2,3\n9,3,4\n", {}, "a, B"), path);
  expect_same(parse_edges("7,w,x\n8,x,y\n9,y,z\n", {}, "1,2"), path);
  expect_same(parse_edges("from,to,km,toll\nw,x,5,1\nx,y,6,1\ny,z,7,1\n", {}, "from,to,toll"), path);
  expect_same(parse_edges("0 1 {'km': 1}\n1 2 {'km': 1, 'weight': 4}\n2 3 {}\n", {}, "0,1,km"), path);
}

TEST(Formats, WhatLooksLikeACommentIsAnEdgeIfItHasTheShapeOfOne) {
  for (const char* text :
       {"source,target\n#cats,ann\nann,bob\n#cats,cy\ncy,bob\n", "#cats,ann\nann,bob\n#cats,cy\ncy,bob\n",
        "# my tags, all of them\n#cats ann\nann bob\n#cats cy\n# the last\n# of them\ncy bob\n",
        "from;to;weight\n%cats;ann;1\nann;bob;1\n# ann;cy;5\n%cats;cy;1\ncy;bob;1\n",
        "from,to\nann,bob\ncy,bob\n//cats,ann\n//cats,cy\n",
        "from,to\n\"# cats\",ann\nann,bob\n\"# cats\",cy\ncy,bob\n",
        "ann #cats\nann bob # a remark\ncy #cats #new\ncy bob\n", "1 2 #first\n#1 3\n2 3\n#part two\n1 4\n4 3\n"}) {
    SCOPED_TRACE(text);
    expect_same(parse(text), plain_problem(Kind::maxcut, {{0, 1, 1}, {1, 2, 1}, {0, 3, 1}, {3, 2, 1}}));
  }
}

TEST(Formats, MqlibMaximisesAndAQsFileHasItsOffset) {
  const std::string triples = "3 5\n1 1 5\n2 2 3\n3 3 1\n1 2 -6\n2 3 -1\n";
  const Problem mqlib = parse(triples, {}, "mqlib");
  EXPECT_EQ(std::pair(mqlib.kind, mqlib.sense), std::pair(Kind::qubo, Sense::maximize));
  EXPECT_EQ(mqlib.objective(Assignment{1, 0, 1}), 6);
  EXPECT_EQ(parse("3 2\n1 2 3\n2 3 -2\n", {}, "mqlib").kind, Kind::maxcut);
  EXPECT_EQ(parse(triples, {}, "biqmac").sense, Sense::minimize);
  for (const char* name : {"a.coo", "a.qubo"}) {
    const auto read = [&] { read_problem({.name = name, .bytes = "0 1 -1\n0 3 1\n1 2 2\n2 3 1\n"}, {}); };
    EXPECT_THAT(error_of(Status::bad_file, read), HasSubstr("--problem"));
  }
  for (const char* name : {"a.sparse", "a.QS.gz"}) {
    EXPECT_EQ(read_problem({.name = name, .bytes = triples}, {}).objective(Assignment{1, 1, 0}), -4);
  }
  for (const char* comment :
       {"# ObjectiveOffset 10.5\n", "# x\n#objectiveoffset=10,5\n", "c ObjectiveOffset 1.05e1\n"}) {
    const Problem problem = parse(comment + std::string("2 1\n1 2 -3\n"));
    EXPECT_EQ(std::pair(problem.kind, problem.sense), std::pair(Kind::qubo, Sense::minimize));
    EXPECT_EQ(problem.objective(Assignment{1, 1}), 4.5);
  }
}

TEST(Formats, NamesStayAsTyped) {
  EXPECT_THAT(parse("0451 451\n451 7\n7.0 0451\n").names, ElementsAre("7", "0451", "451"));
  EXPECT_THAT(parse("p edge 3 1\ne 1 2\ne 2 3\n").warnings, ElementsAre(HasSubstr("promises 1 edges")));
  EXPECT_THAT(parse("a b\nA a\n", {}, "edges").names, ElementsAre("A", "a", "b"));
  EXPECT_EQ(parse("from to\n\u00C9mile Fay\nE\u0301mile Gus\n").variables(), 3);
  EXPECT_THAT(parse("#cats 1\n#cats 2\n1 3\n2 3\n").names, ElementsAre("#cats", "1", "2", "3"));
  EXPECT_THAT(parse("from,to\n% fat,ann\nann,bob\n", {}, "edges").names, ElementsAre("% fat", "ann", "bob"));
  EXPECT_THAT(parse("2 1\n1 2 1\n").warnings, IsEmpty());
}

TEST(Formats, AWrittenProblemReadsBackWithNoFlagsOrIsRefused) {
  const Scratch scratch;
  std::map<std::string, int> written;
  for (int variant = 0; variant < 24; ++variant) {
    PlainProblem plain = random_problem(7, 4, Weights::reals, variant % 2 == 1, variant);
    plain.kind = std::array{Kind::maxcut, Kind::qubo, Kind::ising}[variant / 8];
    plain.sense = variant / 2 % 2 == 0 ? Sense::minimize : Sense::maximize;
    plain.offset = variant / 4 % 2 == 0 ? 0 : -2.5e-7;
    for (const std::string name : {"p.txt", "p.npy", "p.qubo", "p.coo", "p.qs", "p.sparse", "p.gset", "p.csv"}) {
      SCOPED_TRACE(name + " of variant " + std::to_string(variant));
      try {
        write_problem(scratch.path(name), plain.build());
      } catch (const Error& error) {
        ASSERT_EQ(error.status(), Status::bad_argument);
        continue;
      }
      ++written[name];
      const Problem problem = read_problem(io::read_input(scratch.path(name)), {});
      expect_same(problem, plain);
      EXPECT_EQ(problem.sense, plain.sense);
    }
  }
  // Only Max-Cut with linear terms has no format at all.
  EXPECT_THAT(written, UnorderedElementsAre(Pair("p.txt", 20), Pair("p.npy", 8), Pair("p.qubo", 2), Pair("p.coo", 4),
                                            Pair("p.qs", 8), Pair("p.sparse", 2), Pair("p.gset", 1)));
}

TEST(Solutions, ReadFromEveryFormAndBack) {
  const Problem graph = parse("b c\n=a b\nc \"d, e\"\n");
  ASSERT_THAT(graph.names, ElementsAre("=a", "b", "c", "d, e"));
  const Assignment expected{1, -1, -1, 1};
  for (const char* text :
       {"1,-1,-1,1", "1\n-1\n-1\n+1\n", "side\n1 0 0 1", "[1, -1, -1, 1]", R"({"solution": [1, -1, -1, 1]})",
        "b,=a,\"d, e\",c\n-1,1,1,-1\n", R"({"names": ["b", "c", "=a", "d, e"], "solution": [-1, -1, 1, 1]})"}) {
    EXPECT_EQ(read_solution({.name = "file", .bytes = text}, graph), expected) << text;
  }
  const Scratch scratch;
  for (const char* name : {"s.txt", "s.csv", "s.npy", "s.json"}) {
    write_solution(scratch.path(name), graph, expected);
    EXPECT_EQ(read_solution(io::read_input(scratch.path(name)), graph), expected) << scratch.read(name);
  }
}

TEST(Solutions, NumberedPairsComeInAnyOrder) {
  const Problem graph = parse("3 1\n1 2 1\n");
  for (const char* text : {",0\n0,1\n1,-1\n2,-1\n", "3.0e+00 -1.0\n1.0e+00 1.0\n2.0e+00 -1.0\n"}) {
    EXPECT_THAT(read_solution({.name = "file", .bytes = text}, graph), ElementsAre(1, -1, -1)) << text;
  }
}

TEST(Solutions, AHeaderPicksTheColumns) {
  const Problem graph = parse("3 1\n1 2 1\n");
  for (const char* text : {"value,variable\n-1,3\n1,1\n-1,2\n", "Node,note,Side\n2,x,0\n3,y,0\n1,z,1\n"}) {
    EXPECT_THAT(read_solution({.name = "file", .bytes = text}, graph), ElementsAre(1, -1, -1)) << text;
  }
  const auto refusal = [&](const char* text) {
    return error_of(Status::bad_file, [&] { read_solution({.name = "file", .bytes = text}, graph); });
  };
  EXPECT_THAT(refusal("node,side\n1,1\n2,1\n3,1\n4,1\n"), HasSubstr("4 values, but the problem has 3"));
  EXPECT_THAT(refusal("node,side\n1,1\n2\n3,1\n"), HasSubstr("file:3: a variable or its value is missing"));
  EXPECT_THAT(read_solution({.name = "file", .bytes = "value,name\n1,-1\n"}, parse("from,to\nname,value\n")),
              ElementsAre(-1, 1));
}

TEST(Solutions, TheEncodingOfAccentsDoesNotMatter) {
  for (const char* edges : {"from,to\n\u00C9mile,Fay\n", "from,to\nE\u0301mile,Fay\n"}) {
    for (const char* text : {"\u00C9mile,1\nFay,-1\n", "E\u0301mile,1\nFay,-1\n", "-1\n1\n"}) {
      EXPECT_THAT(read_solution({.name = "file", .bytes = text}, parse(edges)), ElementsAre(-1, 1)) << edges << text;
    }
  }
}

TEST(Formats, AMatrixKeepsTheNamesOfItsRows) {
  EXPECT_THAT(parse(",y,x,z,w\ny,0,1,0,0\nx,1,0,0,0\nz,0,0,0,2\nw,0,0,2,0\n").names, ElementsAre("y", "x", "z", "w"));
}

TEST(Solutions, AWrongValueIsRefusedWithItsPosition) {
  const Problem graph = parse("3 1\n1 2 1\n");
  const auto refusal = [&](const char* text) {
    return error_of(Status::bad_file, [&] { read_solution({.name = "file", .bytes = text}, graph); });
  };
  EXPECT_THAT(refusal("1\n10\n-1\n"), HasSubstr("file:2: the value at position 2 (counting from 1) is 10"));
  EXPECT_THAT(refusal("1 0 -1"), HasSubstr("position 2"));
  EXPECT_THAT(refusal("1 -1"), HasSubstr("2 values, but the problem has 3"));
}

}  // namespace
}  // namespace libgpu::ising

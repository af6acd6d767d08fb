#include <algorithm>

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
        "c a, b\np edge 4 99\ne 1 2 3\ne 2 1 3\ne 2 3 -2\ne 3 4 0.5\ne 1 4\n",
        "0 1 3\n1 2 -2\n2 3 0.5\n3 0 1\n",
        "1,2,3\n2,3,-2\n3,4,0.5\n4,1\n",
        "source,target,weight\nb,c,-2\na,b,3\nc,d,0.5\nd,a,\n",
        "Weight,Type,Target,Source\n-2,x,c,b\n3,x,b,a\n0.5,x,d,c\n,x,a,d\n",
        "Road map\nfrom,to,km\nb,c,-2\na,b,3\nc,d,0.5\nd,a,1\n",
        "Links of the year\nu v w\n1 2 3\n2 3 -2\n3 4 0.5\n4 1 1\n",
        "10000 20000 3\n20000 30000 -2\n30000 40000 0.5\n40000 10000 1\n",
        "a b 3\nb a 3\nb c -2\nc b -2\nc d 0.5\nd c 0.5\na d 1\nd a 1\n",
        "0 1 {'weight': 3}\n1 2 {'color': 'red', 'weight': -2}\n2 3 {'weight': 0.5}\n3 0 {}\n",
        "0 1 {\"weight\": 3}\n1 2 {'Weight': -2}\n2 3 {'weight': np.float64(0.5)}\n3 0 {}\n",
        "source\ttarget\tweight\tyear\nb\tc\t-2\t2001\nd\ta\t\t2002\na\tb\t3\t2003\nc\td\t0.5\t2004\n",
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
    const Problem problem = parse(text);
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
       {"4 5\n1 1 5\n1 2 -6\n3 3 -1\n3 4 2\n4 4 2\n", "1\n4 5\n1 1 5\n1 2 -6\n3 3 -1\n3 4 2\n4 4 2\n",
        "4 7\n1 1 5\n1 2 -6\n2 1 -6\n3 3 -1\n3 4 2\n4 3 2\n4 4 2\n",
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
      {"0 1 2\n1 2 3\n2 3 4\n", "--format table or --format edges"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(error_of(Status::bad_file, [&] { parse(text); }), HasSubstr(message)) << text;
  }
  EXPECT_THAT(error_of(Status::out_of_memory, [] { parse("900000000000 1\n1 2 1\n"); }),
              HasSubstr("file:1: not enough memory"));
}

TEST(Formats, AGuessComesWithAWarning) {
  EXPECT_THAT(parse("2 2\n1 1 1\n1 2 1\n").warnings, ElementsAre(HasSubstr("--problem")));
  EXPECT_THAT(parse("p edge 3 5\ne 1 2\n").warnings, ElementsAre(HasSubstr("promises 5 edges")));
  EXPECT_THAT(parse("Oslo Rome\nROME Bern\n").warnings,
              ElementsAre(HasSubstr("file:2: 'ROME' was taken as a vertex of its own")));
  EXPECT_THAT(parse("0 1 {'cost': 5}\n1 2 {'cost': 2}\n").warnings,
              ElementsAre(HasSubstr("2 of 2 edges have no weight")));
  EXPECT_THAT(parse("2 1\n1 2 1\n").warnings, IsEmpty());
}

TEST(Formats, AWrittenProblemReadsBack) {
  const Scratch scratch;
  for (const Kind kind : {Kind::maxcut, Kind::qubo, Kind::ising}) {
    for (const std::string name : {"p.txt", "p.npy"}) {
      const bool linear = kind == Kind::qubo || (kind == Kind::ising && name == "p.txt");
      PlainProblem plain = random_problem(7, 4, Weights::reals, linear, 2);
      plain.kind = kind;
      write_problem(scratch.path(name), plain.build());
      expect_same(parse(scratch.read(name), name == "p.npy" ? std::optional(kind) : std::nullopt), plain);
    }
  }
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

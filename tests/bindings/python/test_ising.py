import json
import pickle
import tracemalloc

import networkx
import numpy as np
import pandas
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from support import every_point

from libgpu import ising

KINDS = ["maxcut", "qubo", "ising"]


def objectives(kind, matrix, linear, points):
    """Of each row of `points`, from the definitions."""
    matrix, points = matrix.astype(float), points.astype(float)
    products = np.einsum("pi,ij,pj->p", points, matrix, points)
    if kind == "maxcut":
        return (matrix.sum() - products) / 4 + points @ linear
    return products + points @ linear if kind == "qubo" else -products / 2 - points @ linear


def random_problem(kind, rng, size):
    matrix = rng.integers(-9, 10, (size, size)) * (rng.random((size, size)) < 0.6)
    return matrix + matrix.T if kind == "maxcut" else matrix, rng.integers(-5, 6, size)


def points_of(kind, size):
    return every_point(*[(0 if kind == "qubo" else -1, 1)] * size)


FORMS = {
    "list": np.ndarray.tolist,
    "int8": lambda matrix: matrix.astype(np.int8),
    "fortran": lambda matrix: np.asfortranarray(matrix, np.float32),
    "strided": lambda matrix: matrix.repeat(2, axis=1).astype(">f8")[:, ::2],
    "csr": scipy.sparse.csr_array,
    "dok": scipy.sparse.dok_matrix,
    "coo int8": lambda matrix: scipy.sparse.coo_array(matrix.astype(np.int8)),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_form_of_a_matrix_means_the_same(kind, form, rng):
    matrix, linear = random_problem(kind, rng, 6)
    problem = ising.Problem(kind, FORMS[form](matrix), linear=linear, offset=2.5)
    points = points_of(kind, 6)
    assert_array_equal([problem.evaluate(point) for point in points], objectives(kind, matrix, linear, points) + 2.5)
    assert (problem.kind, problem.num_variables, problem.format) == (kind, 6, None)
    assert problem.num_couplings == np.count_nonzero(np.triu(matrix + matrix.T, 1))


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_a_maxcut_matrix_is_symmetric_or_triangular(form):
    upper = np.array([[5, 1, 2], [0, 0, 4], [0, 0, 0]])
    for matrix in (upper, upper.T, upper + upper.T):
        assert ising.Problem("maxcut", form(matrix)).evaluate([1, -1, -1]) == 3
    with pytest.raises(ValueError, match="symmetric"):
        ising.Problem("maxcut", form(upper + 2 * upper.T))


def test_an_int8_matrix_is_not_widened():
    matrix = np.ones((1000, 1000), np.int8)
    tracemalloc.start()
    ising.Problem("ising", matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < matrix.nbytes / 2


@pytest.mark.parametrize("sense", ["minimize", "maximize"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_best_solutions_are_those_of_brute_force(kind, sense, rng, context):
    matrix, linear = random_problem(kind, rng, 10)
    problem = ising.Problem(kind, matrix, linear=linear, sense=sense)
    ranked = sorted(objectives(kind, matrix, linear, points_of(kind, 10)), reverse=sense == "maximize")
    result = ising.solve(problem, top=4, context=context)
    assert [solution.objective for solution in result.solutions] == ranked[:4]
    assert result.ending == "optimal" and problem.sense == sense
    assert objectives(kind, matrix, linear, result.values[None]) == result.objective == ranked[0]


@pytest.mark.parametrize("algorithm", ["auto", "discrete", "ballistic", "heated", "generalized", "annealing"])
def test_each_algorithm_reaches_the_optimum(algorithm, rng, context):
    matrix, linear = random_problem("ising", rng, 12)
    best = objectives("ising", matrix, linear, points_of("ising", 12)).min()
    problem = ising.Problem("ising", matrix, linear=linear)
    result = ising.solve(problem, algorithm=algorithm, exact_up_to=0, target=best, time_limit=20, context=context)
    assert (result.objective, result.ending, result.target_reached) == (best, "target", True)


def test_control_belongs_to_the_generalized_rule(context):
    problem = ising.Problem.generate("complete", 50)

    def positions(control):
        replicas = ising.Replicas(problem, algorithm="generalized", control=control, steps=30, context=context)
        replicas.run()
        return replicas.positions

    assert_array_equal(positions(0.1), positions(0.1))
    assert (positions(0.1) != positions(0.9)).any()


def test_a_checkpoint_keeps_the_best_solution(tmp_path, context):
    problem, path = ising.Problem.generate("gaussian", 150), tmp_path / "search"
    first = ising.solve(problem, steps=500, checkpoint=path, context=context)
    assert path.exists()
    assert ising.solve(problem, steps=1, replicas=1, checkpoint=path, context=context).objective >= first.objective


def test_a_seed_and_a_start_are_kept(context, tmp_path):
    problem = ising.Problem.generate("gaussian", 150, seed=3)
    first, again = (ising.solve(problem, steps=200, replicas=32, seed=2**64 - 1, context=context) for _ in range(2))
    assert_array_equal(first.values, again.values)
    plot = tmp_path / "best.svg"
    later = ising.solve(problem, steps=1, start=first.assignment, plot=plot, plot_title="A title", context=context)
    assert later.objective >= first.objective and "A title" in plot.read_text()
    assert pickle.loads(pickle.dumps(later)).assignment == later.assignment


def test_a_graph_is_solved_by_node(context):
    graph = networkx.grid_2d_graph(6, 7)
    graph.add_node("alone")
    graph.edges[(0, 0), (0, 1)]["weight"] = 2.5
    result = ising.solve(ising.Problem("maxcut", graph), target=72.5, time_limit=20, context=context)
    side = [node for node, spin in result.assignment.items() if spin == 1]
    assert list(result.assignment) == list(graph)
    assert result.objective == networkx.cut_size(graph, side, weight="weight") == 72.5
    assert ising.Problem("maxcut", graph, weight=None).evaluate(result.assignment) == 71


def test_parallel_edges_add_and_directed_ones_are_refused():
    assert ising.Problem("maxcut", networkx.MultiGraph([(0, 1), (1, 0), (1, 1)])).evaluate([1, -1]) == 2
    with pytest.raises(ValueError, match="directed"):
        ising.Problem("maxcut", networkx.DiGraph([(0, 1)]))


def test_ising_terms_need_their_convention():
    for couplings in ({(0, 1): 1}, networkx.Graph([(0, 1)])):
        with pytest.raises(ValueError, match="convention='dimod'"):
            ising.Problem("ising", couplings, linear={0: 1})
        for convention, sign in (("dimod", 1), ("physics", -1)):
            problem = ising.Problem("ising", couplings, linear={0: 0.5}, offset=7, convention=convention)
            assert problem.evaluate([1, 1]) == 7 + sign * 1.5
            assert problem.formula.startswith("-") == (sign < 0)
    with pytest.raises(ValueError, match="a dictionary or a graph"):
        ising.Problem("ising", np.ones((2, 2)), convention="dimod")


def as_frame(terms):
    return networkx.to_pandas_adjacency(as_graph(terms))


def as_graph(terms):
    return networkx.Graph([(*pair, {"weight": weight}) for pair, weight in terms.items()])


@pytest.mark.parametrize("form", [dict, as_graph, as_frame])
@pytest.mark.parametrize("label", [str, lambda node: (str(node % 3), node)])
def test_the_order_of_labelled_terms_does_not_change_the_answer(form, label, rng, context, tmp_path):
    terms = [((label(u), label(v)), rng.normal()) for u, v in networkx.gnm_random_graph(120, 900, seed=1).edges]
    answers = []
    for name, listed in (("first", terms), ("second", [(pair[::-1], weight) for pair, weight in terms[::-1]])):
        problem = ising.Problem("maxcut", form(dict(listed)))
        result = ising.solve(problem, steps=5, replicas=2, top=2, checkpoint=tmp_path / name, context=context)
        assert problem.evaluate(result.values) == result.objective
        stored = json.loads((tmp_path / name).read_text())["solutions"][0]["values"]
        assert [1 if digit == "1" else -1 for digit in stored] == result.values.tolist()
        again = ising.solve(problem, steps=1, replicas=1, start=result.values, context=context)
        assert again.objective >= result.objective - 1e-9
        answers.append([solution.assignment for solution in result.solutions])
    assert answers[0] == answers[1]


def test_numpy_reads_a_written_matrix_and_libgpu_its_kind_too(tmp_path):
    matrix = np.array([[0, -1.5], [-1.5, 0]])
    ising.Problem("ising", matrix, sense="maximize").write(tmp_path / "j.npy")
    assert_array_equal(np.load(tmp_path / "j.npy"), matrix)
    problem = ising.Problem.read(tmp_path / "j.npy")
    assert (problem.kind, problem.sense, problem.evaluate([1, 1])) == ("ising", "maximize", 1.5)


def test_what_pandas_writes_is_the_graph_or_is_refused(tmp_path):
    path, edges = tmp_path / "edges.csv", [(1, 2), (2, 3), (3, 4), (4, 1)]
    for columns in (None, ["a", "b"]):
        pandas.DataFrame(edges, columns=columns).to_csv(path)
        assert ising.solve(ising.Problem.read(path)).objective == 4
    pandas.DataFrame(edges).to_csv(path, index=False)
    with pytest.raises(ValueError, match="--header"):
        ising.Problem.read(path)
    assert ising.Problem.read(path, header=True, columns=[1, 0]).num_couplings == 4


def test_a_dictionary_lists_terms():
    problem = ising.Problem("qubo", {("a", "b"): 2, ("b", "a"): 3, ("a", "a"): -1}, linear={"c": -4, "b": 0.5})
    assert problem.labels == ("a", "b", "c")
    assert problem.evaluate({"c": 1, "b": 1, "a": 1}) == 0.5
    assert ising.solve(problem).assignment == {"a": 1, "b": 0, "c": 1}
    assert ising.Problem("ising", {(2, 0): 3, (1, 1): 1}, convention="physics").labels == (0, 1, 2)
    assert ising.solve(ising.Problem("qubo", {}, offset=3)).objective == 3


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("square", lambda pair: ising.Problem("qubo", np.ones((2, 3)))),
        ("3 terms", lambda pair: ising.Problem("qubo", np.eye(2), linear=[1, 2, 3])),
        ("finite", lambda pair: ising.Problem("qubo", [[np.nan]])),
        ("257 at index 1", lambda pair: pair.evaluate([0, 257])),
        ("0.5 at index 0", lambda pair: pair.evaluate([0.5, 1])),
        ("10 at index 1", lambda pair: ising.solve(pair, start=[0, 10])),
        ("has 0 values", lambda pair: ising.solve(pair, start=[])),
        ("lacks the variable 1", lambda pair: pair.evaluate({0: 1})),
        ("no variable", lambda pair: pair.evaluate({0: 1, "1": 1})),
        ("time_limit is 0", lambda pair: ising.solve(pair, time_limit=0)),
    ],
)
def test_bad_values_are_refused(message, call):
    with pytest.raises(ValueError, match=message):
        call(ising.Problem("qubo", np.eye(2)))


def test_problems_and_solutions_pass_through_files(tmp_path):
    (tmp_path / "edges.txt").write_text("ann bob 2\nbob cy 3\n")
    problem = ising.Problem.read(tmp_path / "edges.txt", kind="maxcut", format="edges")
    assert (problem.labels, problem.format, problem.sense) == (("ann", "bob", "cy"), "edges", "maximize")
    assert "cut" in problem.formula
    problem.write_solution(tmp_path / "cut.json", {"ann": 1, "bob": -1, "cy": 1})
    assert problem.read_solution(tmp_path / "cut.json").tolist() == [1, -1, 1]
    problem.write(tmp_path / "graph.txt")
    assert ising.Problem.read(tmp_path / "graph.txt").evaluate([1, -1, 1]) == 5


def test_a_solution_file_names_the_nodes_of_a_graph(tmp_path):
    (tmp_path / "numbers").write_text("node,side\n1,-1\n2,1\n3,1\n")
    (tmp_path / "letters").write_text("c 1\na -1\nb 1\n")
    numbered = ising.Problem("maxcut", networkx.Graph([(3, 1), (1, 2)]))
    assert numbered.read_solution(tmp_path / "numbers").tolist() == [1, -1, 1]
    assert ising.Problem("maxcut", networkx.path_graph("abc")).read_solution(tmp_path / "letters").tolist() == [
        -1,
        1,
        1,
    ]
    with pytest.raises(ValueError, match="one name"):
        ising.Problem("maxcut", {(1, "1"): 1, (1, 2): 1}).read_solution(tmp_path / "numbers")


def test_pandas_objects_count_by_label():
    frame = pandas.DataFrame([[0, -1], [2, 7]], index=["a", "b"], columns=["b", "a"])
    problem = ising.Problem("qubo", frame, linear=pandas.Series({"b": 100, "a": 10}))
    assert problem.labels == ("a", "b")
    assert [problem.evaluate(values) for values in ([1, 0], [0, 1], [1, 1])] == [9, 102, 118]
    assert problem.evaluate(pandas.Series({"b": 0, "a": 1})) == problem.evaluate(pandas.Series([1, 0])) == 9
    assert ising.Problem("qubo", frame.reset_index(drop=True)).labels == ("b", "a")
    assert ising.Problem("qubo", frame.to_numpy(), linear=pandas.Series({"x": 5, "y": 0})).evaluate([1, 0]) == 5
    for message, couplings, linear in (
        ("different labels", frame.rename(columns={"a": "c"}), None),
        ("occurs twice", frame, pandas.Series([1, 2], ["a", "a"])),
        ("not the variables' order", frame.to_numpy(), pandas.Series({1: 5, 0: 3})),
    ):
        with pytest.raises(ValueError, match=message):
            ising.Problem("qubo", couplings, linear=linear)


def test_replicas_follow_the_rule(rng, context):
    matrix, linear = random_problem("ising", rng, 8)
    matrix = np.triu(matrix, 1) + np.triu(matrix, 1).T
    problem = ising.Problem("ising", matrix, linear=linear)
    replicas = ising.Replicas(problem, algorithm="discrete", replicas=3, steps=1, dt=0.25, xi=0.01, context=context)
    assert (replicas.shape, replicas.steps, replicas.context) == ((3, 8), 1, context)
    x, y = rng.uniform(-0.3, 0.3, (2, 3, 8))
    replicas.positions, replicas.momenta = x, y
    replicas.run()
    y = y + 0.25 * (-x + 0.01 * (np.sign(x) @ matrix + linear))
    assert_allclose(replicas.momenta, y, atol=1e-4)
    assert_allclose(replicas.positions, x + 0.25 * y, atol=1e-4)
    spins = np.where(replicas.positions < 0, -1, 1)
    assert_array_equal(replicas.solution(2), spins[2])
    assert_array_equal(replicas.objectives(), objectives("ising", matrix, linear, spins))
    with pytest.raises(ValueError, match="shape"):
        replicas.positions = x.T

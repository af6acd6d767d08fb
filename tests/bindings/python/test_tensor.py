import operator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

import libgpu
from libgpu import tensor
from libgpu.tensor import Tensor

CONSTANT = np.array([1.0, 2.0, 0.5, 3.0])
PICKS = np.array([[1], [0], [3]])


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def windows(x, *shape):
    return sliding_window_view(x, shape, axis=(-2, -1))


# Each takes two matrices of 3 by 4. Where NumPy spells it otherwise, its own follows.
OPERATIONS = [
    (lambda a, b: (a + b[0]) * (a - b) / b**a,),
    (lambda a, b: (a + 1) * 2 - 3 + a / 4 + b**2,),
    (lambda a, b: 1 + 2 * a + (3 - b) * (4 / a) + 2**b,),
    (lambda a, b: CONSTANT * a + (CONSTANT - b) * (CONSTANT / a) + np.float64(2) * b,),
    (lambda a, b: abs(-a + 1.01),),
    (lambda a, b: a @ b.T @ (a @ CONSTANT) + CONSTANT @ b.T,),
    (lambda a, b: a.sum(0) + b.mean() + a.max(1, keepdims=True) + b.sum((0, 1)),),
    (lambda a, b: a.reshape(2, -1)[1, ::2] * b[[2, -3, 2], 1],),
    (lambda a, b: a.sqrt() + b.exp() * a.log(), lambda a, b: np.sqrt(a) + np.exp(b) * np.log(a)),
    (lambda a, b: a.tanh() * b.sigmoid(), lambda a, b: np.tanh(a) / (1 + np.exp(-b))),
    (lambda a, b: (a - b).relu(), lambda a, b: np.maximum(a - b, 0)),
    (lambda a, b: a.softmax() * b.log_softmax(1), lambda a, b: softmax(a) * np.log(softmax(b))),
    (lambda a, b: a[None].permute(2, 0, 1).transpose(0, -1).contiguous(), lambda a, b: a[:, None]),
    (lambda a, b: a[0].expand(3, -1) * b.clone(), lambda a, b: a[0] * b),
    (lambda a, b: tensor.concatenate([a.tile(2, 1), b], 1), lambda a, b: np.hstack([a, a, b])),
    (lambda a, b: a.take_along_axis(PICKS, 1), lambda a, b: np.take_along_axis(a, PICKS, 1)),
    (
        lambda a, b: tensor.cross_entropy(a, PICKS[:, 0]),
        lambda a, b: -np.log(np.take_along_axis(softmax(a), PICKS, 1)).mean(),
    ),
    (
        lambda a, b: tensor.conv2d(a[None], b[None, None, :2, :3], b[2, :1], stride=(1, 2), padding=(1, 0)),
        lambda a, b: (windows(np.pad(a, [(1, 1), (0, 0)]), 2, 3)[None, :, ::2] * b[:2, :3]).sum((3, 4)) + b[2, 0],
    ),
    (
        lambda a, b: tensor.max_pool2d(a[None], (2, 3), stride=1),
        lambda a, b: windows(a[None], 2, 3).max((3, 4)),
    ),
    (
        lambda a, b: a * (a > b)
        + b * ~(a >= 1)
        + (a % b) * ((a < 1) ^ (b <= 1))
        + a[(b > 0.7) & (a != b) | (a == 1)].sum(),
    ),
    (
        lambda a, b: tensor.where(a > 1, a, 0.5) + tensor.where(CONSTANT > 1, 2, b),
        lambda a, b: np.where(a > 1, a, 0.5) + np.where(CONSTANT > 1, 2, b),
    ),
    (
        lambda a, b: a.clamp(high=1) + tensor.minimum(1, b) + a.maximum(b),
        lambda a, b: a.clip(max=1) + b.clip(max=1) + np.maximum(a, b),
    ),
    (
        lambda a, b: a.min(0) + b.prod(0) + a.var(0, correction=0) + b.cumsum(1),
        lambda a, b: a.min(0) + b.prod(0) + a.var(0) + b.cumsum(1),
    ),
    (lambda a, b: a.sort(0)[:, :2] * b.top_k(2), lambda a, b: np.sort(a, 0)[:, :2] * np.sort(b)[:, :1:-1]),
    (
        lambda a, b: tensor.stack([*a.split(2, 1), b.split([1, 2, 1], -1)[1]], 1),
        lambda a, b: np.stack([*np.hsplit(a, 2), b[:, 1:3]], 1),
    ),
    (lambda a, b: tensor.pad(a, (1, 2, 0, 1), "reflect"), lambda a, b: np.pad(a, [(0, 1), (1, 2)], "reflect")),
    (
        lambda a, b: tensor.linear(a, b, b[:, 0]) + tensor.embedding(a, [2])[:, 1:],
        lambda a, b: a @ b.T + b[:, 0] + a[2, 1:],
    ),
    (lambda a, b: tensor.attention(a, b, b, [True, False, True]), lambda a, b: softmax(a @ b[::2].T / 2) @ b[::2]),
    (
        lambda a, b: tensor.layer_norm(a, b[0], epsilon=0),
        lambda a, b: (a - a.mean(1, keepdims=True)) / a.std(1, keepdims=True) * b[0],
    ),
    (lambda a, b: tensor.cross_entropy(a, np.eye(3, 4), reduction="none"), lambda a, b: -np.log(softmax(a)).diagonal()),
    (lambda a, b: tensor.mse_loss(a, b, "sum"), lambda a, b: ((a - b) ** 2).sum()),
    (lambda a, b: tensor.resize(a, (6, 4)), lambda a, b: a.repeat(2, 0)),
]


@pytest.mark.parametrize("operation", OPERATIONS)
def test_values_and_gradients_are_numpys(operation, rng, context):
    ours, reference = operation[0], operation[-1]
    inputs = rng.uniform(0.5, 1.5, (2, 3, 4)).astype(np.float32).astype(float)
    leaves = [Tensor(values, requires_grad=True, context=context) for values in inputs]
    result, expected = ours(*leaves), reference(*inputs)
    assert result.shape == np.shape(expected)
    assert_allclose(result.numpy(), expected, rtol=1e-4, atol=1e-5)

    weights = rng.uniform(-1, 1, result.shape)
    result.backward(weights)
    nudges = 1e-6 * np.eye(inputs.size).reshape(-1, *inputs.shape)
    slopes = [np.sum(weights * (reference(*inputs + nudge) - reference(*inputs - nudge))) / 2e-6 for nudge in nudges]
    gradients = [np.zeros(leaf.shape) if leaf.grad is None else leaf.grad.numpy() for leaf in leaves]
    assert_allclose(np.ravel(gradients), slopes, rtol=1e-3, atol=1e-3)


KEYS = np.s_[
    1, -1, (), ..., None, 1:, ::2, 5:9, 2:1, -99:99, 0 : 1 : 2**70, np.int8(1), [1, 0, -1], [], range(2), [[0], [1]]
] + (np.s_[0, 1, 2], np.s_[..., 1], np.s_[:, None, 1::2], np.s_[1, ..., None], np.s_[:, [2, 0], 1:], np.s_[..., [3]])
KEYS += ([False, True], np.arange(6).reshape(2, 3) % 4 == 1, np.s_[:, [True, False, True]], np.s_[-1, :, -2])


@pytest.mark.parametrize("key", KEYS, ids=str)
def test_indexing_is_numpys(key, context):
    array = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    ours = Tensor(array, context=context)
    assert_array_equal(ours[key].numpy(), np.asarray(array[key]), strict=True)
    ours[key] = array[key] = -7
    assert_array_equal(ours.numpy(), array)
    ours[key] = array[key] = np.arange(array[key].size).reshape(array[key].shape)
    assert_array_equal(ours.numpy(), array)


@pytest.mark.parametrize(
    ("error", "key"),
    [(IndexError, key) for key in (2, -3, 2**70, [2], (0, 0, 0), (..., ...), ([0], [0]), np.s_[::-1], [True])]
    + [(TypeError, key) for key in (True, 0.5, "a", [0.0])],
)
def test_a_bad_index_is_refused(error, key):
    with pytest.raises(error):
        tensor.zeros((2, 3), device="cpu")[key]


def test_views_share_and_updates_are_in_place(context):
    array = np.arange(1, 7, dtype=np.float32).reshape(2, 3)
    ours = Tensor(array, context=context)
    for update in (operator.iadd, operator.isub, operator.imul, operator.itruediv):
        for target in (array, ours):
            update(target[0], 2)
            update(target.T, target[:, 0] + 1)
            target[1, :2] = [5, 6]
            target[:, 1:] = np.float32([7])
        assert_allclose(ours.numpy(), array, rtol=1e-6)
    assert ours.T.strides == (1, 3) and ours[1].address == ours.address + 12
    assert_allclose(ours[Tensor([1, 1], context=context)].numpy(), array[[1, 1]], rtol=1e-6)


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide"])
def test_arithmetic_into_an_output(name, context):
    ours, expected = Tensor([2.0, 8.0], context=context), getattr(np, name)([2, 8], 4).tolist()
    assert getattr(tensor, name)(ours, 4).tolist() == expected
    assert getattr(tensor, name)(ours, 4, out=ours) is ours and ours.tolist() == expected


def test_a_tensor_acts_as_python_expects(context):
    ours = Tensor([[1, 5], [7, 2]], context=context)
    assert (ours.dtype, ours.ndim, ours.size, len(ours), ours.device) == (np.int64, 2, 4, 2, context.device)
    assert [row.tolist() for row in ours] == np.asarray(ours).tolist() == [[1, 5], [7, 2]]
    assert (ours.argmax(1) == [1, 1]).tolist() == [True, False] and (ours > ours.T).sum() == 1
    assert (int(ours[1, 0]), float(ours.mean()), bool(ours[0, 0] - 1)) == (7, 3.75, False)
    assert ours.astype("float32").dtype == np.float32 and ours in {ours}
    assert repr(ours[0]) == f"Tensor([1, 5], dtype='int64', device='{context.device}')"
    assert tensor.relu_backward(ours - 2, ours * 1).tolist() == [[0, 5], [7, 0]]
    with pytest.raises(ValueError, match="element"):
        bool(ours)


def test_booleans_act_as_numpys_do(context):
    values = np.array([[1, 5], [7, 2]])
    ours = Tensor(values, context=context)
    large = ours > 2
    assert_array_equal(large.numpy(), values > 2, strict=True)
    assert_array_equal(np.from_dlpack(large, device="cpu"), values > 2, strict=True)
    assert tensor.from_dlpack(values > 2).dtype == Tensor([True], context=context).dtype == bool
    assert (large.any().item(), large.all().item(), f"{large.mean():.0%}", np.mean(large)) == (True, False, "50%", 0.5)
    assert values[large].tolist() == ours[large].tolist() == [5, 7] and (large * 3).dtype == np.int64
    assert ours not in (None, "a") and (ours // -2).tolist() == (values // -2).tolist()
    assert tensor.arange(3, context=context).tolist() == [0, 1, 2] and tensor.arange(1, 2, 0.5).tolist() == [1, 1.5]
    with pytest.raises(TypeError, match="int64"):
        ours & large


def test_a_replay_follows_masks_and_draws_fresh_numbers(context):
    x = Tensor([1.0, -1.0], context=context)
    with tensor.record(context=context) as recording:
        y, noise = x.clone(), tensor.normal(3, context=context)
        y[y < 0] = 9
    first = noise.tolist()
    x.assign([-2, 3])
    recording.replay()
    assert y.tolist() == [9, 3] and noise.tolist() != first


def test_a_list_that_would_lose_gradients_is_refused():
    x = Tensor([1.0, 2.0], requires_grad=True)
    for lose in (lambda: Tensor([[1.0, x[0]]]), lambda: x * [x[0], x[1]]):
        with pytest.raises(ValueError, match="concatenate"):
            lose()
    assert Tensor([x[1].detach(), 3.0]).numpy().tolist() == [2, 3]


def test_large_integers_are_exact(context):
    large = 2**60 + 1
    assert Tensor(large, context=context).item() == tensor.full((), large, "int64", context=context).item() == large
    ours = tensor.zeros(2, "int64", context=context)
    ours[0], ours[1:] = large, [2.0**40 + 1.5]
    assert ours.tolist() == [large, 2**40 + 1]


def test_random_tensors_follow_their_seeds(context):
    values = tensor.uniform(20000, -1, 3, seed=1, context=context).numpy()
    assert values.min() >= -1 and values.max() < 3 and abs(values.mean() - 1) < 0.05
    values = tensor.normal((100, 200), 5, 2, seed=1, context=context).numpy()
    assert_allclose([values.mean(), values.std()], [5, 2], atol=0.06)
    assert_array_equal(tensor.normal((100, 200), 5, 2, seed=1, context=context).numpy(), values)
    assert (tensor.normal(8, context=context) != tensor.normal(8, context=context)).any()


def test_tensors_of_two_contexts_mix_only_through_to(context):
    here, there = tensor.ones(2, context=context), tensor.ones(2, device="cpu")
    with pytest.raises(ValueError, match="is on"):
        here + there
    assert (here + there.to(context=context)).tolist() == (here.to("cpu") + there).tolist() == [2, 2]


def test_no_grad_holds_for_its_own_thread_alone(context):
    leaf = tensor.ones(2, requires_grad=True, context=context)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        with tensor.no_grad():
            leaf -= 0.5
            assert not (leaf * 2).requires_grad and pool.submit(lambda: (leaf * 2).requires_grad).result()
            with tensor.enable_grad():
                assert (leaf * 2).requires_grad
    assert (leaf * 2).requires_grad and not leaf.detach().requires_grad
    assert not tensor.no_grad()(leaf.exp)().requires_grad
    with pytest.raises(ValueError, match="place"):
        leaf -= 1


def test_gradients_add_until_they_are_zeroed(context):
    leaf = Tensor([3.0], requires_grad=True, context=context)
    square = leaf * leaf
    square.backward(retain_graph=True)
    square.backward()
    assert leaf.grad.item() == 12
    leaf.zero_grad()
    assert leaf.grad is None


def test_sgd_follows_its_formula(context):
    leaf, value, velocity = Tensor([1.0], requires_grad=True, context=context), 1.0, 0.0
    optimizer = tensor.SGD([leaf], momentum=0.5, weight_decay=0.1)
    for rate in (0.1, 0.2, 0.05):
        optimizer.learning_rate = rate
        optimizer.zero_grad()
        (leaf * leaf).backward()
        optimizer.step()
        velocity = 0.5 * velocity + 2.1 * value
        value -= rate * velocity
    assert_allclose(leaf.item(), value, rtol=1e-5)


def test_a_recorded_adam_step_follows_its_formula(context):
    leaf, slope = Tensor([1.0], requires_grad=True, context=context), Tensor([1.0], context=context)
    optimizer = tensor.Adam([leaf], 0.1, betas=(0.5, 0.8), epsilon=0.01, weight_decay=0.2, decoupled_weight_decay=True)
    with tensor.record(context=context) as step:
        optimizer.zero_grad()
        (leaf * slope).backward()
        optimizer.step()
    for given in (-2, 3):
        slope.assign([given])
        step.replay()
    value, first, second = 1.0, 0.0, 0.0
    for count, given in enumerate((1, -2, 3), 1):
        first, second = 0.5 * first + 0.5 * given, 0.8 * second + 0.2 * given**2
        value = 0.98 * value - 0.1 * first / (1 - 0.5**count) / ((second / (1 - 0.8**count)) ** 0.5 + 0.01)
    assert_allclose(leaf.item(), value, rtol=1e-5)


def test_a_recording_ends_with_an_exception(context):
    with pytest.raises(KeyError), tensor.record(context=context) as broken:
        raise KeyError
    with pytest.raises(ValueError, match="not ended well"):
        broken.replay()
    count = tensor.zeros((), context=context)
    with tensor.record(context=context) as recording:
        count += 1
    recording.replay()
    assert count.item() == 2


def test_tensors_pass_through_files(tmp_path, context):
    weights, steps = Tensor([[1.5, 2.5]], context=context), Tensor([2**60 + 1], context=context)
    tensor.save(tmp_path / "w.npy", weights.T)
    assert np.load(tmp_path / "w.npy").tolist() == tensor.load(tmp_path / "w.npy").tolist() == [[1.5], [2.5]]
    path = tmp_path / "all.safetensors"
    tensor.save_all(path, {"w": weights, "größe": steps})
    loaded = tensor.load_all(path, context=context)
    assert {name: item.tolist() for name, item in loaded.items()} == {"w": [[1.5, 2.5]], "größe": [2**60 + 1]}
    assert tensor.load(path, "w", context=context).context == context
    with pytest.raises(libgpu.Error, match="1.5"):
        tensor.load(path, "w", dtype="int64")


def test_integer_arithmetic_is_numpys(context):
    values = np.array([20240101, -(2**53) - 1, 3])
    x = tensor.Tensor(values, context=context)
    for formula in (
        lambda t: t + 1,
        lambda t: 2**60 + 1 - t,
        lambda t: values[::-1] + 3 * t,
        lambda t: t * (t > 0),
        lambda t: t[::2] ** 2,
        lambda t: t @ [1, 2, 3],
        lambda t: abs(-t).max() + t.sum(),
    ):
        np.testing.assert_array_equal(formula(x).numpy(), np.asarray(formula(values)), strict=True)
    x += 2
    assert tensor.add(x, 1, out=x).tolist() == (values + 3).tolist()
    assert (x[2] * 0.5).item() == 3
    with pytest.raises(ValueError, match="float32 cannot hold"):
        tensor.zeros(1, context=context) + values[:1]


@pytest.mark.parametrize(
    "frozen",
    [
        lambda x: x[x > 0],
        lambda x: x / x.max().item(),
        lambda x: x if x[0] else -x,
        lambda x: x * np.sign(np.asarray(x)),
        lambda x: x + np.from_dlpack(x, device="cpu"),
        lambda x: libgpu.gemm(x, x),
    ],
)
def test_what_a_replay_could_not_follow_is_refused(frozen, context):
    x = tensor.Tensor([1.0, -1.0], context=context)
    with pytest.raises(ValueError, match="while recording"), tensor.record(context=context):
        assert "shape (2,)" in repr(x)
        frozen(x)
    assert tensor.normal(2, context=context).numpy().shape == (2,)


def test_loading_all_leaves_out_only_an_unreadable_array(tmp_path):
    header = b'{"e":{"dtype":"F8_E5M2","shape":[1],"data_offsets":[0,1]},'
    header += b'"u":{"dtype":"U8","shape":[],"data_offsets":[1,2]}}'
    (tmp_path / "m").write_bytes(len(header).to_bytes(8, "little") + header + bytes([1, 7]))
    with pytest.warns(libgpu.GpuWarning, match="'e' has the type 'F8_E5M2'"):
        assert {name: each.item() for name, each in tensor.load_all(tmp_path / "m", device="cpu").items()} == {"u": 7}


def test_a_bound_may_be_none_and_a_parameter_that_pytorch_places_otherwise_needs_its_name():
    x = tensor.Tensor([[-2.0, 3.0]], device="cpu")
    assert (x.clamp(None, 1).tolist(), x.clamp(0, None).tolist()) == ([[-2, 1]], [[0, 3]])
    for call in (lambda: x.var(0, True), lambda: tensor.conv_transpose2d(x, x, None, 2)):
        with pytest.raises(TypeError, match="positional"):
            call()

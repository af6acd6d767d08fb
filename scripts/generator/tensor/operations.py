"""The table of tensor operations. After changing it, run scripts/generate.

A row gives an operation's C function, its C++, C# and Python wrappers, its entry in `gpucli tensor apply` and its line
in docs/tensor.md. Its text serves every language. rows.py says what a row may hold.
"""

import math
from dataclasses import replace
from functools import partial

from generator.tensor import rows
from generator.tensor.rows import AXIS, BOOLEAN, DOUBLE, INDICES, INTEGER, NUMBER, PAIR, Binary, Operation, Parameter

A = Parameter("a")
LAST_AXIS = Parameter("axis", AXIS, -1)
LEADING_AXIS = Parameter("axis", AXIS, cli_default=0)
SHAPE = Parameter("shape", rows.SHAPE)
CONTEXT = Parameter("context", rows.CONTEXT)
NEW_SHAPE = Parameter("shape", rows.NEW_SHAPE)
SEED = Parameter("seed", rows.SEED)
SEEDED = " Each use needs a seed of its own, and each replay draws fresh numbers."
IMAGES = Parameter("input", python="images")
PADDING = Parameter("padding", PAIR, 0, "Of convolution and pooling (default: 0)", "not_negative")
STRIDE = Parameter("stride", PAIR, 1, "Of convolution (default: 1) and pooling (default: the window)", "positive")
DILATION = Parameter("dilation", PAIR, 1, "Of convolution (default: 1)", "positive")
GROUP_COUNT = Parameter("groups", INTEGER, 1, "Of convolution (default: 1)", "positive")
POOLED = (
    IMAGES,
    Parameter("window", PAIR, None, "Of pooling: N or Y,X (default: 2)", "positive", cli_default=2),
    Parameter("stride", PAIR, "window"),
    PADDING,
)
SIZE = Parameter("size", PAIR, None, "Of resize and adaptive pooling: N or Y,X", "positive")
WEIGHTS = Parameter("weights")
SCALE = Parameter("weights", rows.OPTIONAL_TENSOR)
BIAS = Parameter("bias", rows.OPTIONAL_TENSOR)
EPSILON = Parameter("epsilon", NUMBER, 1e-5, "What a norm adds to the variance (default: 1e-5; of rms_norm, 1.2e-7)")
LOSS_REDUCTION = Parameter(
    "reduction", rows.choice("reduction", "LossReduction", "mean", "sum", "none"), help="Of a loss (default: mean)"
)
PREDICTED = (Parameter("input", python="predictions"), Parameter("target", rows.VALUES), LOSS_REDUCTION)
PICKED = (A, Parameter("axis", AXIS, cli_default=-1), Parameter("indices", INDICES))
SORTED = (A, LAST_AXIS, Parameter("descending", BOOLEAN, help="Sort from the largest value down"))
TOP = (
    A,
    Parameter("k", INTEGER, help="How many values top_k takes", range="not_negative"),
    LAST_AXIS,
    Parameter("smallest", BOOLEAN, help="Let top_k take the smallest values"),
)
REDUCED = (
    A,
    Parameter("axes", rows.REDUCED_AXES, python="axis"),
    Parameter("keep_axes", rows.BOOLEAN, help="Reduced axes stay, with length 1", python="keepdims"),
)

unary = partial(Operation, formula=True, integers="rounded")
binary = partial(Binary, integers="rounded")
arithmetic = partial(Binary, integers="exact")
method = partial(Operation, cpp_member=True, integers="exact")
view = partial(method, view=True)
reduction = partial(method, parameters=REDUCED)
update = partial(Operation, cpp_member=True, in_place=True, skip=("python",))
creation = partial(Operation, integers="", cpp_member=True, python_function=True, skip=("cli",))
layer = partial(Operation, python_function=True)
comparison = partial(Binary, formula=False, all_forms=False, integers="exact", skip=("python",))
logic = partial(Operation, parameters=(A, Parameter("b", rows.VALUES, csharp="other")), integers="exact")

# fmt: off
CREATION = [
    creation("full", "A tensor with one value throughout. An empty shape makes a scalar.",
             (CONTEXT, Parameter("type", rows.OPTIONAL_TYPE), NEW_SHAPE, Parameter("value", rows.DOUBLE)),
             skip=("python", "cli")),
    creation("random_uniform", "Uniform random values in `[low, high)`." + SEEDED,
             (CONTEXT, NEW_SHAPE, Parameter("low", NUMBER, 0), Parameter("high", NUMBER, 1), SEED),
             cpp="uniform", python="uniform"),
    creation("random_normal", "Normally distributed random values." + SEEDED,
             (CONTEXT, NEW_SHAPE, Parameter("mean", NUMBER, 0), Parameter("deviation", NUMBER, 1, python="std"), SEED),
             cpp="normal", python="normal"),
    creation("arange", "A vector from `start` up to but not including `stop`, in steps that may be negative.",
             (CONTEXT, Parameter("type", rows.OPTIONAL_TYPE), Parameter("start", DOUBLE), Parameter("stop", DOUBLE),
              Parameter("step", DOUBLE, 1)), skip=("python", "cli")),
]

ELEMENTWISE = [
    arithmetic("add", "The elementwise sum.", symbol="+", python_operator="add", commutative=True),
    arithmetic("sub", "The elementwise difference.", symbol="-", python_operator="sub", python="subtract",
               csharp="Subtract"),
    arithmetic("mul", "The elementwise product.", symbol="*", python_operator="mul", commutative=True,
               python="multiply", csharp="Multiply"),
    binary("div", "The elementwise quotient.", symbol="/", python_operator="truediv", python="divide", csharp="Divide"),
    arithmetic("pow", "Each element raised to a power.", (A, Parameter("b", csharp="exponent")), python_operator="pow",
               all_forms=False),
    arithmetic("remainder", "Python's `%`: the remainder with the sign of the divisor.", python_operator="mod"),
    arithmetic("floor_divide", "Python's `//`: the quotient rounded down.", python_operator="floordiv"),
    arithmetic("minimum", "The lesser of each pair, or NaN if either is.", commutative=True),
    arithmetic("maximum", "The greater of each pair, or NaN if either is.", commutative=True),
    Operation("clamp", "Each element, moved into a range. With a bound that has a fraction, the result is float32.",
              (A, Parameter("low", DOUBLE, -math.inf, "Of clamp (default: none)", nullable=True),
               Parameter("high", DOUBLE, math.inf, "Of clamp (default: none)", nullable=True)), integers="exact"),
    unary("sqrt", "The square root of each element."),
    unary("rsqrt", "The reciprocal of each element's square root."),
    unary("sin", "The sine of each element."),
    unary("cos", "The cosine of each element."),
    unary("erf", "The error function of each element."),
    unary("exp", "The exponential of each element."),
    unary("log", "The natural logarithm of each element."),
    unary("neg", "The negative of each element.", integers="exact", symbol="-", python="__neg__"),
    unary("abs", "The absolute value of each element.", integers="exact"),
    unary("tanh", "The hyperbolic tangent of each element."),
    unary("sigmoid", "The logistic function, `1 / (1 + exp(-x))`, of each element."),
    unary("relu", "Each element, or 0 where it is negative.", integers="exact"),
    layer("relu_backward", "0 where the operand of a ReLU is not positive, and `grad` elsewhere.",
          (replace(A, python="operand"), Parameter("grad")), formula=True, integers="exact"),
    unary("silu", "Each element times its sigmoid.", python_function=True),
    layer("gelu", "Each element times the share of the normal distribution that lies below it.",
          (A, Parameter("approximate", rows.choice("approximation", "Approximation", "none", "tanh"),
                        help="Of gelu (default: none)")), integers="rounded"),
]

BOOLEANS = [
    comparison("equal", "Whether the elements are equal. NaN equals nothing."),
    comparison("not_equal", "Whether the elements differ."),
    comparison("less", "Whether the first element is less."),
    comparison("less_equal", "Whether the first element is less or equal."),
    comparison("greater", "Whether the first element is greater."),
    comparison("greater_equal", "Whether the first element is greater or equal."),
    logic("logical_and", "Whether both are true. A number is true unless it is 0."),
    logic("logical_or", "Whether either is true."),
    logic("logical_xor", "Whether exactly one is true."),
    logic("logical_not", "Whether each element is false.", parameters=(A,)),
    Operation("where", "The element of `a` where the bool condition holds, and that of `b` elsewhere.",
              (Parameter("condition"), A, Parameter("b")), integers="exact", skip=("python", "cli")),
    method("masked_fill", "A copy with a number wherever the bool mask is true.",
           (A, Parameter("mask", rows.CONDITION), Parameter("value", rows.FILL))),
]

VIEWS = [
    view("reshape", "The same elements in another shape, in which one length may be -1 for what is left. It is a view "
         "where strides can give that shape, and otherwise a copy.", (A, SHAPE)),
    view("permute", "A view whose axis `i` is the operand's axis `axes[i]`.", (A, Parameter("axes", rows.PERMUTATION))),
    view("transpose", "A view with two axes exchanged: -2 and -1 for a matrix or a batch of them.",
         (A, Parameter("first_axis", AXIS, -2), Parameter("second_axis", AXIS, -1)), skip=("cli",)),
    view("slice", "A view of Python's `start:stop:step` along an axis, with a positive step. Negative ends count from "
         "the end, and both are clamped to the axis.",
         (A, LEADING_AXIS, Parameter("start", INTEGER, help="Of slice, as in Python", cli_default=0),
          Parameter("stop", INTEGER, help="Of slice", cpp_default="INT64_MAX", cli_default="INT64_MAX"),
          Parameter("step", INTEGER, 1, "Of slice", "positive")), skip=("python",)),
    view("slice_at", "A view of one position of an axis, without that axis. A negative one counts from the end.",
         (A, LEADING_AXIS, Parameter("position", INTEGER, help="Of slice_at")), skip=("python",)),
    view("split_part", "A view of one of several equal parts of an axis. The wrappers' `split` gives them all.",
         (A, LEADING_AXIS, Parameter("parts", INTEGER, help="Of split_part", range="positive"),
          Parameter("part", INTEGER, help="Of split_part, from 0", range="not_negative")), skip=("python",)),
    view("expand", "A read-only view that is broadcast to a shape, in which -1 keeps a length.", (A, SHAPE)),
    view("detach", "A view through which no gradient flows.", skip=("cli",)),
]

COPIES = [
    method("scalar_like", "A tensor of rank 0 on the operand's context, for use as a scalar operand. It is "
           "float32 if the operand is, and otherwise int64.",
           (Parameter("like"), Parameter("value", INTEGER)), skip=("python", "cli")),
    method("clone", "A contiguous copy."),
    method("contiguous", "The tensor itself if it is contiguous, and otherwise a contiguous copy."),
    method("convert", "The values in a type: shared if they have it already, and otherwise a converted copy.",
           (A, Parameter("type", rows.TYPE, python="dtype")), integers="rounded", cpp="to", csharp="To",
           python="astype"),
    Operation("concatenate", "The tensors one after another along an axis that they have.",
              (Parameter("tensors", rows.TENSORS), Parameter("axis", AXIS, 0)), integers="exact", python_function=True),
    Operation("stack", "Tensors of one shape, side by side along a new axis.",
              (Parameter("tensors", rows.TENSORS), Parameter("axis", AXIS, 0)), integers="exact", python_function=True),
    layer("pad", "A copy with padding. The amounts are pairs for before and after, from the last axis backwards. The "
          "value is for the constant mode.",
          (A, Parameter("amounts", rows.AMOUNTS, help="Of pad, such as 1,1,2,2", range="not_negative"),
           Parameter("mode", rows.choice("padding", "Padding", "constant", "reflect", "replicate", "circular"),
                     help="Of pad (default: constant)"), Parameter("value", rows.FILL, 0)), integers="exact"),
    method("repeat", "`count` copies of the whole tensor, one after another along the axis.",
           (A, LEADING_AXIS,
            Parameter("count", INTEGER, help="Of repeat (default: 2)", range="not_negative", cli_default=2)),
           skip=("python",)),
    method("select", "NumPy's `take_along_axis`, and PyTorch's `gather`. `indices` is int64, with the operand's rank, "
           "and its length or 1 on every other axis. So indices of `[rows, 1]` pick one entry of each row along axis "
           "1, and whole rows along axis 0. A negative index counts from the end.",
           PICKED, csharp="TakeAlongAxis", skip=("python",)),
    method("take", "NumPy's `take`: the slices that the indices pick along an axis, which the indices' axes replace.",
           (A, LEADING_AXIS, PICKED[2]), skip=("python",)),
    method("scatter_add", "A copy in which the values, broadcast, are added to the entries that `select` would pick. "
           "An index may come any number of times.", (*PICKED, Parameter("values", rows.VALUES))),
]

UPDATES = [
    update("fill", "Sets every element.", (Parameter("tensor"), Parameter("value", rows.DOUBLE)), integers="exact"),
    update("assign", "Copies `source` into the tensor, broadcast and converted.",
           (Parameter("tensor"), Parameter("source")), integers="exact", csharp="CopyFrom"),
    update("select_set", "Sets the entries that the indices select, as NumPy's `put_along_axis` does. For int64 the "
           "value is a whole number under 2^24.",
           (A, Parameter("axis", AXIS), Parameter("indices", INDICES), Parameter("value", NUMBER)),
           integers="exact", csharp="PutAlongAxis"),
    update("select_assign", "Stores the values, broadcast and converted, in the entries that the indices select. Where "
           "an index comes twice, the last value stays.", (*PICKED, Parameter("values")), integers="exact",
           csharp="PutAlongAxis"),
]

REDUCTIONS = [
    reduction("sum", "The sum over some axes, or over all if none is given."),
    reduction("mean", "The mean over some axes, or over all if none is given.", integers="rounded"),
    reduction("max", "The maximum over some axes, or over all if none is given. It is NaN if any value is, and equal "
              "maxima share the gradient."),
    reduction("argmax", "The int64 position of the first maximum, counted row-major through some axes, or through all "
              "if none is given.", csharp="ArgMax"),
    reduction("min", "The minimum, by the rules of `max`."),
    reduction("argmin", "The int64 position of the first minimum, by the rules of `argmax`.", csharp="ArgMin"),
    reduction("prod", "The product over some axes, or over all if none is given."),
    reduction("var", "The variance over some axes, or over all if none is given. The sum of squares is divided by the "
              "number of values less the correction.",
              parameters=(*REDUCED,
                          Parameter("correction", INTEGER, 1, "Of var (default: 1)", "not_negative", keyword=True)),
              integers="checked", csharp="Variance"),
    reduction("any", "Whether any value is true, over some axes, or over all if none is given."),
    reduction("all", "Whether every value is true, over some axes, or over all if none is given."),
]

ORDERED = [
    method("cumsum", "The running sums along an axis.", (A, LAST_AXIS), csharp="CumSum"),
    method("sort", "The values in order along an axis. It is stable, and NaN is the largest value.", SORTED),
    method("argsort", "The int64 positions from which `sort` takes its values.", SORTED, csharp="ArgSort"),
    method("top_k", "The `k` largest or smallest values along an axis, with the most extreme first.", TOP),
    method("arg_top_k", "The int64 positions from which `top_k` takes its values.", TOP),
]

LAYERS = [
    Operation("matmul", "NumPy's `matmul` of vectors, matrices, or batches of them, whose leading axes broadcast.",
              (A, Parameter("b", csharp="other")), integers="exact", csharp="MatMul", skip=("python",)),
    Operation("softmax", "Exponentials that sum to 1 along the axis.", (A, LAST_AXIS)),
    Operation("log_softmax", "The logarithm of the softmax, computed without its underflow.", (A, LAST_AXIS)),
    layer("linear", "`input @ weights.T + bias`, for weights `[outputs, inputs]` and an optional bias `[outputs]`.",
          (Parameter("input", python="inputs"), WEIGHTS, BIAS), integers="exact"),
    layer("embedding", "The rows of a matrix that the indices pick. Here a negative index is an error.",
          (WEIGHTS, Parameter("indices", INDICES)), integers="exact"),
    layer("layer_norm", "Gives the last axis a mean of 0 and a variance of 1, then applies the optional weights and "
          "bias. If those have more axes, it normalises as many together.",
          (Parameter("input", python="inputs"), SCALE, BIAS, EPSILON)),
    layer("rms_norm", "As `layer_norm`, but it only divides by the root mean square.",
          (Parameter("input", python="inputs"), SCALE, replace(EPSILON, default=1.1920929e-7))),
    layer("batch_norm", "Normalises each channel of `[samples, channels, ...]`, then applies the optional weights and "
          "bias. With `training`, or without running statistics, it uses those of the batch, and moves any running "
          "ones towards them by the momentum.",
          (Parameter("input", python="inputs"), Parameter("running_mean", rows.STATE),
           Parameter("running_variance", rows.STATE), SCALE, BIAS,
           Parameter("training", BOOLEAN, help="Let batch_norm use the statistics of the batch"),
           Parameter("momentum", NUMBER, 0.1, "Of batch_norm (default: 0.1)"), EPSILON)),
    layer("dropout", "Sets each element to 0 with a probability, and scales the others to keep the mean." + SEEDED,
          (A, Parameter("probability", NUMBER, 0.5, "Of dropout (default: 0.5)"), SEED)),
    layer("attention", "`softmax(scale * queries @ keys.T + mask) @ values` on the last two axes, while the others "
          "broadcast. The optional mask is float32, or bool and true for the keys to attend to. With `causal`, query "
          "`i` sees no key after `i`. A query that sees no key gives zeros. A scale of 0 means `1 / sqrt(width)`.",
          (Parameter("queries"), Parameter("keys"), Parameter("values"), Parameter("mask", rows.MASK),
           Parameter("causal", BOOLEAN, help="Let attention hide the later keys"),
           Parameter("scale", NUMBER, 0, "Of attention (default: 1 / sqrt(width))", nullable=True))),
]

WINDOWS = [
    layer("conv2d", "Cross-correlates `[images, channels, y, x]`, or one image, with weights `[filters, channels / "
          "groups, y, x]`, and adds an optional bias `[filters]`. The padding is zeros on each side.",
          (IMAGES, WEIGHTS, BIAS, STRIDE, PADDING, replace(DILATION, extended=True),
           replace(GROUP_COUNT, extended=True)), csharp="Conv2D"),
    layer("conv_transpose2d", "The transpose of `conv2d`, with weights `[channels, filters / groups, y, x]`. The "
          "output padding lengthens the result at the bottom and on the right.",
          (IMAGES, WEIGHTS, BIAS, STRIDE, PADDING,
           Parameter("output_padding", PAIR, 0, "Of conv_transpose2d (default: 0)", "not_negative"), DILATION,
           replace(GROUP_COUNT, keyword=True)), csharp="ConvTranspose2D"),
    layer("max_pool2d", "The maximum of each window over the last two axes. The padding is at most half the window, "
          "and is never the maximum. Where the stride may be left out, it is the window.", POOLED, csharp="MaxPool2D"),
    layer("avg_pool2d", "The mean of the same windows, in which the padding counts as zeros.", POOLED,
          csharp="AvgPool2D"),
    layer("adaptive_max_pool2d", "The maxima of windows that are chosen to give the last two axes this size.",
          (IMAGES, SIZE), csharp="AdaptiveMaxPool2D"),
    layer("adaptive_avg_pool2d", "The means of the same windows.", (IMAGES, SIZE), csharp="AdaptiveAvgPool2D"),
    layer("resize", "The last two axes at another size, as PyTorch's `interpolate` gives them without antialiasing.",
          (IMAGES, SIZE,
           Parameter("interpolation", rows.choice("interpolation", "Interpolation", "nearest", "bilinear", "bicubic"),
                     help="Of resize (default: nearest)"),
           Parameter("align_corners", BOOLEAN, help="Let resize keep the centres of the corner pixels in place"))),
]

TRAINING = [
    layer("cross_entropy", "The loss of logits `[samples, classes, ...]` or `[classes]`. The labels are int64 of that "
          "shape without the classes, or else float32 probabilities of that shape. A sample with the ignored label "
          "does not count. The mean over int64 labels is weighted by the optional class weights, which get no "
          "gradient. Smoothing spreads that share of each target over all classes.",
          (Parameter("logits"), Parameter("labels", rows.LABELS),
           Parameter("class_weights", rows.OPTIONAL_TENSOR, extended=True),
           Parameter("ignored_label", INTEGER, -100, "Of cross_entropy (default: -100)", extended=True),
           Parameter("smoothing", NUMBER, 0, "Of cross_entropy (default: 0)", extended=True),
           replace(LOSS_REDUCTION, extended=True))),
    layer("mse_loss", "The squared error against a target of the same shape.", PREDICTED),
    layer("binary_cross_entropy", "The loss of probabilities against targets of the same shape. A logarithm counts as "
          "-100 at least.", PREDICTED),
    layer("binary_cross_entropy_with_logits", "The same for the sigmoid of logits, which is more accurate.",
          (Parameter("logits"), *PREDICTED[1:])),
    layer("clip_grad_norm", "Scales the gradients of some leaves in place, so that their joint Euclidean norm is at "
          "most `max_norm`. The result is that norm as it was before.",
          (Parameter("parameters", rows.TENSORS), Parameter("max_norm", NUMBER)), integers="", skip=("cli",)),
]
# fmt: on

GROUPS: dict[str, list[Operation]] = {
    "New tensors": CREATION,
    "Elementwise": ELEMENTWISE,
    "Booleans": BOOLEANS,
    "Views": VIEWS,
    "Copies and selections": COPIES,
    "In place": UPDATES,
    "Reductions": REDUCTIONS,
    "Along an axis": ORDERED,
    "Layers": LAYERS,
    "Images": WINDOWS,
    "Losses and gradients": TRAINING,
}
OPERATIONS = [operation for group in GROUPS.values() for operation in group]

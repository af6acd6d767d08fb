"""Which structs hold options, and where a language departs from the usual rules. A new option needs no entry here."""

from dataclasses import dataclass, field

BY_HAND = None


@dataclass(frozen=True)
class Differs:
    """An option's name in each language: "" for the usual one, or BY_HAND if no code is generated for it there."""

    engine: str = ""
    cpp: str | None = ""
    csharp: str | None = ""
    python: str | None = ""
    flag: str | None = ""
    flag_range: str = ""  # What the command line's parser accepts, if that is not the option's range.
    optional: bool = False  # C++ and C# may leave it empty, although its default is an ordinary value.
    csharp_type: str = ""


@dataclass(frozen=True)
class Layout:
    title: str
    # The C++ members in their released order: an option's C name, or the declaration of a member that the wrapper
    # converts by hand, with any comment after //. Options that are not listed come last.
    cpp: str
    python: dict[str, str]  # Each TypedDict, with the options that it leaves out.
    differs: dict[str, Differs] = field(default_factory=dict)
    resumable: bool = False  # An option that is not given keeps the value that a resumed model was trained with.
    cpp_name: str = ""  # The struct's name in C++ and the record's in C#, where those are not the usual ones.
    csharp_name: str = ""
    has_flags: bool = True  # Whether any command takes these options.


CHECKPOINT = {"checkpoint_path": Differs(engine="checkpoint")}
# The parser checks only the lower bound of these flags. The library refuses a value that is too large.
COUNT, SIZE = "[1, inf)", "[0, inf)"
EFFORT = {"top": Differs(flag_range=COUNT), "chains": Differs(flag_range=COUNT)}
OPTIONAL = Differs(optional=True)

LAYOUTS = {
    "gpu_context_options": Layout(
        "Opening a context",
        "device; threads; portable_kernels; memory_limit; std::optional<void*> stream{} // A cudaStream_t to adopt.",
        {"ContextOptions": ""},
        {
            "device": Differs(engine="device_name", csharp=BY_HAND, python=BY_HAND),
            "threads": Differs(flag_range=SIZE),
            "portable_kernels": Differs(flag=BY_HAND),
            "allow_tf32": Differs(flag=BY_HAND),
            "memory_limit": Differs(csharp="MemoryLimitBytes", csharp_type="long", flag=BY_HAND),
        },
        cpp_name="gpu::ContextOptions",
        csharp_name="GpuContextOptions",
    ),
    "gpu_gemm_options": Layout(
        "Multiplying matrices",
        "double alpha = 1; double beta = 0; Index batches = 1; algorithm; precision; streams; "
        "std::span<const float> bias{} // Added to each row of a float32 result. It may be in any memory.; "
        "Activation activation = Activation::none // It is applied to a float32 result last.; "
        "double alpha_imaginary = 0; double beta_imaginary = 0",
        {"GemmOptions": ""},
        {"algorithm": Differs(flag=BY_HAND), "precision": Differs(flag=BY_HAND), "streams": Differs(flag_range=COUNT)},
    ),
    "gpu_optimizer_options": Layout(
        "Optimizing tensors",
        "algorithm; learning_rate; weight_decay; decoupled_weight_decay; momentum; beta1; beta2; epsilon",
        {
            "SgdOptions": "algorithm learning_rate beta1 beta2 epsilon",
            "AdamOptions": "algorithm learning_rate beta1 beta2 momentum",
        },
        {"algorithm": Differs(engine="method")}
        | dict.fromkeys(["learning_rate", "beta1", "beta2", "epsilon"], OPTIONAL),
        cpp_name="gpu::OptimizerOptions",
        has_flags=False,
    ),
    "gpu_ising_read_options": Layout(
        "Reading an Ising problem",
        "kind; sense; format; instance; columns; std::optional<bool> header{}",
        {"IsingReadOptions": ""},
        {
            "kind": Differs(flag="--problem"),
            "sense": Differs(flag=BY_HAND),
            "format": Differs(python=BY_HAND),
            "columns": Differs(python=BY_HAND),
            "header": Differs(cpp=BY_HAND, python=BY_HAND, flag=BY_HAND),
        },
    ),
    "gpu_ising_options": Layout(
        "Solving an Ising problem or a model",
        "algorithm; replicas; steps; delta; xi; dt; heat; control; seed; time_limit; target; top; exact_up_to; "
        "std::vector<std::int8_t> start{}; checkpoint_path; Monitor monitor{}; std::vector<Index> order{}",
        {
            "IsingOptions": "",
            "Dynamics": "checkpoint_path exact_up_to seed target time_limit top",
        },
        CHECKPOINT | {"exact_up_to": Differs(optional=True)},
    ),
    "gpu_ising_sample_options": Layout(
        "Sampling an Ising problem",
        "first_beta; last_beta; spacing; sweeps; sweeps_per_beta; seed; "
        "std::vector<double> betas{} // The beta of each stage, in place of the range.; "
        "std::vector<std::int8_t> starts{} // The solutions that the first reads start from, row by row.; "
        "Monitor monitor{}",
        {"IsingSampleOptions": ""},
        has_flags=False,
    ),
    "gpu_mlp_data_options": Layout(
        "Reading samples",
        "labels_path; label_column; category_columns; ignore_columns; std::optional<bool> header{}; test_part; "
        "bool skip_header = false // The table has a header, whose names are not used.; decimal_mark; date_order",
        {"MlpDataOptions": "", "MlpTableOptions": "labels_path test_part"},
        {
            "label_column": Differs(python=BY_HAND),
            "category_columns": Differs(csharp=BY_HAND, python=BY_HAND),
            "ignore_columns": Differs(engine="ignored_columns", csharp=BY_HAND, python=BY_HAND),
            "weight_column": Differs(python=BY_HAND),
            "keep_columns": Differs(engine="kept_columns", csharp=BY_HAND, python=BY_HAND, flag="--keep"),
            "header": Differs(cpp=BY_HAND, python=BY_HAND, flag=BY_HAND),
            "test_part": Differs(flag=BY_HAND),
            "decimal_mark": Differs(engine="decimal", cpp="decimal", python="decimal", flag="--decimal"),
        },
    ),
    "gpu_mlp_options": Layout(
        "Training a network",
        "std::optional<std::vector<Index>> hidden{}; epochs; batch; limit; optimizer; schedule; learning_rate; "
        "momentum; weight_decay; holdout; seed; shuffle; scaling; precision; kernel; const Data* test = nullptr; "
        "const Model* resume = nullptr; checkpoint_path; std::function<void(const gpu_mlp_epoch&)> on_epoch{}; "
        "Monitor monitor{}",
        {"MlpOptions": ""},
        CHECKPOINT
        | {
            "batch": Differs(csharp="BatchSize", python="batch_size"),
            "limit": Differs(csharp="RowLimit", csharp_type="long"),
            "learning_rate": Differs(flag="--lr", flag_range=SIZE),
            "weight_decay": Differs(flag_range=SIZE),
            "kernel": Differs(engine="path"),
            "task": Differs(engine="problem"),
            "class_weights": Differs(python=BY_HAND),
        },
        resumable=True,
    ),
    "gpu_cipher_text_options": Layout(
        "Reading a ciphertext",
        "symbols; spaces; title_lines; transcriber",
        {"CipherTextOptions": ""},
        {"symbols": Differs(engine="kind", python="symbol_kind"), "spaces": Differs(engine="spacing")},
    ),
    "gpu_cipher_model_options": Layout(
        "Building a language model", "order; credit; alphabet", {"CipherModelOptions": ""}
    ),
    "gpu_cipher_solve_options": Layout(
        "Solving a cipher",
        "kind; top; time_limit; chains; rounds; seed; std::vector<Crib> cribs{}; Key fixed{}; Monitor monitor{}",
        {"CipherSolveOptions": ""},
        CHECKPOINT | EFFORT,
    ),
    "gpu_cipher_words_options": Layout(
        "Reading a list of words",
        "symbols; merge_finals; limit; alphabet; column; transcriber",
        {"CipherWordsOptions": ""},
        {"symbols": Differs(engine="kind", python="symbol_kind", flag=BY_HAND), "merge_finals": Differs(flag=BY_HAND)},
    ),
    "gpu_cipher_match_options": Layout(
        "Matching words against a lexicon",
        "mode; controls; top; time_limit; chains; rounds; seed; "
        "std::span<const std::uint8_t> keys{} // Keys to score in place of a search, which are borrowed.; "
        "std::span<const std::uint64_t> matrices{} // The same, with a set of letters for each entry.; "
        "keys_path; checkpoint_path; Monitor monitor{}",
        {"CipherMatchOptions": ""},
        CHECKPOINT
        | EFFORT
        | {
            "controls": Differs(optional=True, flag_range="[3, 1000]"),
            "keys_path": Differs(engine="batch_path", cpp="keys_file", csharp=BY_HAND, python=BY_HAND),
        },
    ),
}

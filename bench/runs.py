"""The runs behind the published figures. A name ends in the device that it runs on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Run:
    script: str
    parts: str
    original: str = ""  # The source of the program that it is timed beside.

    @property
    def engine(self) -> str:
        """Also the name of its folder of data."""
        return "mnist" if self.script == "mlp" else self.script.split("_")[0]


def on_both(name: str, run: Run) -> dict[str, Run]:
    return {f"{name}-cuda": run, f"{name}-cpu": run}


RUNS = {
    "ising-steps-cuda": Run("ising", "cuda-steps"),
    "ising-portable-cuda": Run("ising", "portable-steps"),
    "ising-steps-cpu": Run("ising", "cpu-steps"),
    **on_both("ising-memory", Run("ising_size", "memory")),
    "ising-records-cuda": Run("ising_search", "records"),
    "ising-large-cuda": Run("ising_search", "large-graphs"),
    **on_both("ising-families", Run("ising_search", "families")),
    **on_both("ising-qubos", Run("ising_search", "qubos")),
    "ising-annealer-cpu": Run("ising_search", "cpu-annealer"),
    **on_both("ising-limits", Run("ising_search", "time-limits")),
    "ising-size-cuda": Run("ising_size", "doubled-edges huge-dense"),
    **{
        f"models-{table}-{solver}-{device}": Run("models", f"{table}-{solver}")
        for table, device in (("thread", "cpu"), ("machine", "cuda"), ("files", "cpu"))
        for solver in ("libgpu", "cpsat", "highs", "localmip")
    },
    "models-assignments-cuda": Run("models", "large-assignments"),
    **on_both("models-scale", Run("models_size", "scale")),
    "gemm-square-cuda": Run("gemm", "square complex error"),
    "gemm-host-cuda": Run("gemm", "host"),
    "gemm-portable-cuda": Run("gemm", "portable"),
    "gemm-ordinary-cuda": Run("gemm", "ordinary layers"),
    "gemm-shapes-cuda": Run("gemm", "shapes drawn"),
    "gemm-programs-cuda": Run("gemm_programs", "pytorch cupy"),
    "gemm-thin-cpu": Run("gemm_programs", "thin"),
    "tensor-cuda": Run("tensor", "large small conv"),
    "tensor-cpu": Run("tensor", "cpu"),
    **on_both("tensor-breadth", Run("tensor_breadth", "operations calls chain loading")),
    "tensor-networks-cuda": Run("networks", "gpt resnet encoder bert"),
    "tensor-networks-cpu": Run("networks", "gpt resnet encoder bert pretrained"),
    "mlp-steps-cuda": Run("mlp", "original cuda memory", "v5.cu"),
    "mlp-shapes-cuda": Run("mlp", "shapes members"),
    "mlp-steps-cpu": Run("mlp", "cpu"),
    **on_both("mlp-accuracy", Run("mlp", "accuracy")),
    "mlp-tables-cuda": Run("tables", "suite"),
    "mlp-tables-cpu": Run("tables", "suite others messy"),
    "mlp-rows-cpu": Run("tables", "rows"),
    "cipher-keys-cuda": Run("cipher", "translate keys", "StaticCudaTranslator.cu"),
    **on_both("cipher-famous", Run("cipher", "famous z408")),
    "cipher-lengths-cpu": Run("cipher", "lengths"),
    "cipher-cases-cpu": Run("cipher_families", "cases"),
    "cipher-families-cpu": Run("cipher_families", "families"),
    "cipher-hard-cpu": Run("cipher_families", "hard"),
    **on_both("cipher-symbols", Run("cipher_families", "many-symbols")),
    "cipher-routes-cuda": Run("cipher_families", "like-the-z340"),
    "cipher-unsupported-cpu": Run("cipher_families", "unsupported"),
    "cipher-words-cpu": Run("cipher_families", "word-breaks"),
    "cipher-cryptograms-cpu": Run("cipher_families", "cryptograms", "gpucli"),
    "cipher-match-cuda": Run("cipher", "match"),
    "bindings-cuda": Run("bindings", "cpp csharp python"),
    "small-jobs-cuda": Run("small_jobs", "default-device"),
    "loading-cpu": Run("bindings", "load"),
    "ranks-cpu": Run("scaling", "two-ranks"),
    "readers-cpu": Run("readers", "text"),
}

# Those in which the peer is a rival, and less is better.
CONTESTS = [
    "ising-steps-cuda",
    "ising-portable-cuda",
    "ising-steps-cpu",
    "ising-records-cuda",
    "ising-annealer-cpu",
    "gemm-square-cuda",
    "gemm-host-cuda",
    "gemm-portable-cuda",
    "gemm-ordinary-cuda",
    "gemm-shapes-cuda",
    "gemm-programs-cuda",
    "gemm-thin-cpu",
    "tensor-cuda",
    "tensor-cpu",
    "tensor-breadth-cuda",
    "tensor-breadth-cpu",
    "tensor-networks-cuda",
    "tensor-networks-cpu",
    "mlp-steps-cuda",
    "mlp-shapes-cuda",
    "mlp-steps-cpu",
    "mlp-tables-cpu",
    "mlp-rows-cpu",
    "cipher-keys-cuda",
]

# The README's title for a row, its peer, its run, and how the row's name starts.
HEADLINES = [
    ("Ising step, K2000, 1,024 replicas", "compiled PyTorch", "ising-steps-cuda", "K2000"),
    ("K2000's best known cut, 99 times in 100", "published discrete bifurcation", "ising-records-cuda", "K2000"),
    ("Best known cuts of 12 graphs, mean", "published discrete bifurcation", "ising-records-cuda", "Geometric mean"),
    ("Float32 product, n = 8,192", "cuBLAS", "gemm-square-cuda", "Default, n = 8192"),
    ("Products of 60 ordinary shapes, mean", "cuBLAS", "gemm-ordinary-cuda", "Geometric mean of 60"),
    ("Products of 300 random shapes, mean", "cuBLAS", "gemm-shapes-cuda", "Geometric mean of 300"),
    ("45 ordinary tensor operations, mean", "PyTorch", "tensor-breadth-cuda", "Geometric mean"),
    ("GPT training step in float32", "compiled PyTorch", "tensor-networks-cuda", "GPT training step"),
    ("ResNet-18 training step in float32", "compiled PyTorch", "tensor-networks-cuda", "ResNet-18 training step"),
    ("Encoder of MiniLM's size, one text", "compiled PyTorch", "tensor-networks-cuda", "Encoder"),
    ("MLP step, 784-1024-10, batch 32", "PyTorch's CUDA graph", "mlp-steps-cuda", "784-1024-10, batch 32, sgd"),
    ("MLP step, 28-512-512-512-2, batch 4,096", "PyTorch's CUDA graph", "mlp-shapes-cuda", "28-512-512-512-2"),
    (
        "Translating 100 words, pinned memory",
        "the CUDA translator that libgpu replaces",
        "cipher-keys-cuda",
        "100 words, 10,000 mappings, pinned",
    ),
]

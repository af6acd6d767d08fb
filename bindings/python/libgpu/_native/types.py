"""The types of the C headers, less their "gpu_". The tests hold these tables to the headers.

Besides those below there are numbers such as "i64" and "f32", "text" and "path" for strings, "address" for any other
pointer, "callback", and "char32" for characters within a struct. "[]" makes an array, and "?" allows None.
"""

HANDLES = {
    "context",
    "buffer",
    "array",
    "ising_problem",
    "ising_result",
    "ising_replicas",
    "ising_model",
    "ising_answers",
    "tensor",
    "optimizer",
    "recording",
    "tensor_file",
    "mlp_data",
    "mlp_model",
    "mlp_predictions",
    "cipher_key",
    "cipher_text",
    "cipher_model",
    "cipher_solutions",
    "cipher_words",
    "cipher_matches",
}

ENUMS = {
    "status": {
        "ok": 0,
        "error_bad_argument": 1,
        "error_bad_file": 2,
        "error_io": 3,
        "error_out_of_memory": 4,
        "error_no_device": 5,
        "error_device_fault": 6,
        "error_cancelled": 7,
        "error_internal": 8,
    },
    "backend": {"cpu": 0, "cuda": 1},
    "memory_kind": {"device": 0, "host": 1},
    "layout": {"row_major": 101, "column_major": 102},
    "transpose": {"no": 111, "yes": 112},
    "gemm_algorithm": {
        "cublas": 0,
        "basic": 1,
        "gmem_coalesced": 2,
        "sharedmem": 3,
        "sharedmem_multioutput": 4,
        "sharedmem_multioutput_1stream": 5,
        "sharedmem_multioutput_multistream": 6,
        "tuned": 7,
        "split": 8,
        "auto": 9,
    },
    "precision": {"float32": 0, "tf32": 1},
    "ising_kind": {"auto": 0, "maxcut": 1, "qubo": 2, "ising": 3},
    "ising_sense": {"auto": 0, "minimize": 1, "maximize": 2},
    "ising_algorithm": {"auto": 0, "discrete": 1, "ballistic": 2, "heated": 3, "generalized": 4, "annealing": 5},
    "ising_ending": {"finished": 0, "optimal": 1, "target": 2, "time_limit": 3, "cancelled": 4},
    "tensor_type": {"auto": 0, "float32": 1, "int64": 2},
    "optimizer_algorithm": {"sgd": 0, "adam": 1},
    "mlp_header": {"auto": 0, "yes": 1, "no": 2},
    "mlp_optimizer": {"sgd": 0, "momentum": 1, "adam": 2},
    "mlp_schedule": {"constant": 0, "linear": 1, "cosine": 2},
    "mlp_scaling": {"auto": 0, "columns": 1, "shared": 2, "none": 3},
    "mlp_kernel": {"auto": 0, "fused": 1, "general": 2},
    "cipher_symbols": {"auto": 0, "letters": 1, "characters": 2, "tokens": 3},
    "cipher_spaces": {"auto": 0, "words": 1, "none": 2, "enciphered": 3},
    "cipher_kind": {"auto": 0, "simple": 1, "homophonic": 2},
    "cipher_ending": {"finished": 0, "agreed": 1, "time_limit": 2, "cancelled": 3},
    "cipher_mode": {"sets": 0, "exact": 1},
}

# The fields that follow struct_size.
STRUCTS = {
    # core.h
    "device_info": "char32 id, char256 name, char32 features, backend backend, i32 processors, i64 memory",
    "context_options": (
        "text device, i32 threads, i32 portable_kernels, i64 memory_limit, address stream, i64 adopt_stream"
    ),
    "context_info": (
        "text device, text device_name, backend backend, i32 threads, address stream, i64 memory_in_use, "
        "i64 memory_cached, i64 memory_peak"
    ),
    "progress": "f64 fraction, f64 seconds, f64 value",
    "array_info": "i64 rank, i64[] shape, f32[] values, text warnings",
    # ranks.h
    "collectives": (
        "i32 rank, i32 ranks, callback broadcast, callback all_gather, callback all_reduce, address user_data"
    ),
    # gemm.h
    "gemm_options": "gemm_algorithm algorithm, precision precision, i64 streams",
    # ising.h
    "ising_read_options": "ising_kind kind, ising_sense sense, text format, i64 instance",
    "ising_problem_info": (
        "ising_kind kind, ising_sense sense, i64 variables, i64 couplings, text formula, text format, text warnings, "
        "text[] names"
    ),
    "ising_options": (
        "ising_algorithm algorithm, i32 exact_up_to, i64 replicas, i64 steps, f64 dt, f64 xi, f64 delta, f64 heat, "
        "f64 control, u64 seed, f64 time_limit, f64 target, i64 top, i8[] start, i64 start_count, "
        "path checkpoint_path, callback progress, address user_data"
    ),
    "ising_result_info": (
        "f64 objective, i64 solutions, i64 variables, f64 seconds, f64 seconds_to_best, i64 replicas, i64 steps, "
        "text kernel, text method, text warnings, ising_ending ending, i32 target_reached"
    ),
    "ising_replicas_info": "i64 replicas, i64 variables, i64 steps, text kernel, text warnings",
    # ising_model.h
    "ising_model_info": "ising_sense sense, i32 reserved, i64 variables, i64 constraints",
    "ising_answers_info": (
        "i64 count, i64 variables, i64 constraints, i64 bits, f64 seconds, text warnings, ising_ending ending, "
        "i32 target_reached"
    ),
    "ising_answer": "f64 objective, i64[] values, f64[] violations, i32 feasible, i32 reserved",
    # tensor.h
    "tensor_info": "tensor_type type, i32 requires_grad, i64 rank, i64[] shape, i64[] strides, i64 size, text device",
    "optimizer_options": (
        "optimizer_algorithm algorithm, i32 decoupled_weight_decay, f64 learning_rate, f64 weight_decay, f64 momentum, "
        "f64 beta1, f64 beta2, f64 epsilon"
    ),
    "tensor_file_info": "i64 count, text[] names, text warnings",
    # mlp.h
    "mlp_data_options": (
        "path labels_path, text label_column, text category_columns, text ignore_columns, mlp_header header, "
        "i32 test_part"
    ),
    "mlp_data_info": "i64 rows, i64 columns, i64 has_test_part, text warnings",
    "mlp_epoch": "i64 number, f64 loss, f64 test_loss, f64 test_accuracy, f64 samples_per_second",
    "mlp_options": (
        "i64 hidden_count, i64[] hidden, i64 epochs, i64 batch, i64 limit, mlp_optimizer optimizer, "
        "mlp_schedule schedule, f64 learning_rate, f64 momentum, f64 weight_decay, f64 holdout, u64 seed, i32 shuffle, "
        "mlp_scaling scaling, precision precision, mlp_kernel kernel, mlp_data test, mlp_model resume, "
        "path checkpoint_path, callback progress, callback on_epoch, address user_data"
    ),
    "mlp_model_info": (
        "i64 layers, i64[] widths, i64 classes, text[] class_names, i64 features, i64 label_column, text label_name, "
        "i64 training_rows, i64 epochs, i64 test_rows, i64 steps, text kernel, f64 seconds, f64 preparing_seconds, "
        "f64 transfer_seconds, f64 training_seconds, f64 testing_seconds, text warnings"
    ),
    "mlp_predictions_info": (
        "i64 rows, i64 classes, i64[] predicted, f32[] probabilities, i64 labelled, f64 accuracy, f64 loss, "
        "i64[] confusion, f64 seconds, text warnings"
    ),
    # cipher.h
    "cipher_key_info": "i64 count, text[] symbols, text[] letters",
    "cipher_text_info": (
        "i64 length, i64 symbol_count, text[] symbols, cipher_symbols symbol_kind, cipher_spaces spaces, text warnings"
    ),
    "cipher_model_info": "i64 order, i64 letter_count, text[] letters, i64 corpus_letters, text credit",
    "cipher_solve_options": (
        "cipher_kind kind, i32 reserved, i64 top, f64 time_limit, i64 chains, i64 rounds, u64 seed, i64 crib_count, "
        "text[] cribs, i64[] crib_positions, cipher_key fixed, callback progress, address user_data"
    ),
    "cipher_solutions_info": (
        "i64 count, cipher_kind kind, cipher_ending ending, i64 chains, i64 agreeing, f64 seconds, text warnings"
    ),
    "cipher_solution": "text plaintext, cipher_key key, f64 score",
    "cipher_words_options": "cipher_symbols symbols, i32 merge_finals, i64 limit, text alphabet",
    "cipher_words_info": "i64 count, text[] words, u64[] sets, i64 letter_count, text[] letters, text warnings",
    "cipher_match_options": (
        "cipher_mode mode, i32 controls, i64 top, f64 time_limit, i64 chains, i64 rounds, u64 seed, i64 key_count, "
        "u8[] keys, u64[] matrices, path keys_path, path checkpoint_path, callback progress, address user_data"
    ),
    "cipher_matches_info": (
        "i64 count, i64 controls, i64[] control_hits, i32 significant, cipher_ending ending, text verdict, i64 keys, "
        "i64 rounds, f64 seconds, text warnings"
    ),
    "cipher_match_entry": "i64 hits, i64 index, cipher_key key, text[] translations",
}

"""The parameters of every C function but the destructors, which follow from `types.HANDLES`.

Each is "type name", with the types that `types` describes. One marked "out" is returned to the caller, and a struct
that is so marked is followed in C by its size.
"""

# All others return a status.
RETURNS = {
    "gpu_version": "text",
    "gpu_last_error": "text",
    "gpu_gemm_algorithm_name": "text",
    "gpu_buffer_data": "address",
}

PARAMETERS = {
    # core.h
    "gpu_version": "",
    "gpu_last_error": "",
    "gpu_device_count": "out i32 count",
    "gpu_device_get_info": "i32 index, out device_info info",
    "gpu_context_options_init": "out context_options options",
    "gpu_context_create": "context_options options, out context context",
    "gpu_context_get_info": "context context, out context_info info",
    "gpu_context_synchronize": "context context",
    "gpu_context_order_after": "context context, address stream",
    "gpu_context_order_before": "context context, address stream",
    "gpu_context_trim": "context context",
    "gpu_buffer_create": "context context, memory_kind kind, i64 bytes, out buffer buffer",
    "gpu_buffer_data": "buffer buffer",
    "gpu_memory_copy": "context context, address to, address from, i64 bytes",
    "gpu_file_check_writable": "path path",
    "gpu_array_read": "path path, out array array",
    "gpu_array_get_info": "array array, out array_info info",
    "gpu_array_write": "path path, i64 rank, i64[] shape, f32[] values",
    # ranks.h
    "gpu_collectives_init": "out collectives collectives",
    "gpu_context_join_ranks": "context? context, collectives collectives",
    "gpu_context_release_ranks": "context context",
    # gemm.h
    "gpu_gemm_algorithm_name": "gemm_algorithm algorithm",
    "gpu_gemm_options_init": "out gemm_options options",
    "gpu_sgemm": (
        "context context, layout layout, transpose transpose_a, transpose transpose_b, i64 m, i64 n, i64 k, f32 alpha, "
        "f32[] a, i64 lda, f32[] b, i64 ldb, f32 beta, f32[] c, i64 ldc, gemm_options options"
    ),
    "gpu_sgemm_strided_batched": (
        "context context, layout layout, transpose transpose_a, transpose transpose_b, i64 m, i64 n, i64 k, f32 alpha, "
        "f32[] a, i64 lda, i64 stride_a, f32[] b, i64 ldb, i64 stride_b, f32 beta, f32[] c, i64 ldc, i64 stride_c, "
        "i64 batches, gemm_options options"
    ),
    # ising.h
    "gpu_ising_problem_create_dense": (
        "ising_kind kind, ising_sense sense, i64 variables, f64[] matrix, f64[] linear, f64 offset, "
        "out ising_problem problem"
    ),
    "gpu_ising_problem_create_dense_int8": (
        "ising_kind kind, ising_sense sense, i64 variables, i8[] matrix, f64[] linear, f64 offset, "
        "out ising_problem problem"
    ),
    "gpu_ising_problem_create_sparse": (
        "ising_kind kind, ising_sense sense, i64 variables, i64 terms, i64[] rows, i64[] columns, f64[] weights, "
        "f64[] linear, f64 offset, out ising_problem problem"
    ),
    "gpu_ising_read_options_init": "out ising_read_options options",
    "gpu_ising_problem_read": "path path, ising_read_options options, out ising_problem problem",
    "gpu_ising_problem_write": "ising_problem problem, path path",
    "gpu_ising_problem_generate": "text family, i64 variables, f64 degree, u64 seed, out ising_problem problem",
    "gpu_ising_problem_get_info": "ising_problem problem, out ising_problem_info info",
    "gpu_ising_solution_evaluate": "ising_problem problem, i8[] values, i64 count, out f64 objective",
    "gpu_ising_solution_read": "ising_problem problem, path path, text[]? names, i8[] values, i64 count",
    "gpu_ising_solution_write": "ising_problem problem, path path, i8[] values, i64 count",
    "gpu_ising_options_init": "out ising_options options",
    "gpu_ising_solve": "context context, ising_problem problem, ising_options options, out ising_result result",
    "gpu_ising_result_get_info": "ising_result result, out ising_result_info info",
    "gpu_ising_result_get_solution": "ising_result result, i64 index, i8[] values, i64 count, out f64 objective",
    "gpu_ising_result_write_plot": "ising_result result, path path, text? title",
    "gpu_ising_replicas_create": (
        "context context, ising_problem problem, ising_options options, out ising_replicas replicas"
    ),
    "gpu_ising_replicas_get_info": "ising_replicas replicas, out ising_replicas_info info",
    "gpu_ising_replicas_run": "ising_replicas replicas, callback progress, address user_data",
    "gpu_ising_replicas_get_positions": "ising_replicas replicas, f32[] values, i64 count",
    "gpu_ising_replicas_set_positions": "ising_replicas replicas, f32[] values, i64 count",
    "gpu_ising_replicas_get_momenta": "ising_replicas replicas, f32[] values, i64 count",
    "gpu_ising_replicas_set_momenta": "ising_replicas replicas, f32[] values, i64 count",
    "gpu_ising_replicas_get_objectives": "ising_replicas replicas, f64[] objectives, i64 count",
    "gpu_ising_replicas_get_solution": "ising_replicas replicas, i64 replica, i8[] values, i64 count",
    # ising_model.h
    "gpu_ising_model_create": "ising_sense sense, out ising_model model",
    "gpu_ising_model_get_info": "ising_model model, out ising_model_info info",
    "gpu_ising_model_add_variables": "ising_model model, i64 count, i64 lower, i64 upper, out i64 first",
    "gpu_ising_model_add_linear": "ising_model model, i64 terms, i64[] variables, f64[] weights, f64 offset",
    "gpu_ising_model_add_quadratic": "ising_model model, i64 terms, i64[] rows, i64[] columns, f64[] weights",
    "gpu_ising_model_add_constraint": (
        "ising_model model, i64 terms, i64[] variables, f64[] weights, f64 lower, f64 upper, out i64 index"
    ),
    "gpu_ising_model_evaluate": (
        "ising_model model, i64[] values, i64 value_count, out f64 objective, f64[] violations, i64 violation_count"
    ),
    "gpu_ising_model_to_problem": "ising_model model, out ising_problem problem",
    "gpu_ising_model_decode": "ising_model model, i8[] bits, i64 bit_count, i64[] values, i64 value_count",
    "gpu_ising_model_solve": "context context, ising_model model, ising_options options, out ising_answers answers",
    "gpu_ising_answers_get_info": "ising_answers answers, out ising_answers_info info",
    "gpu_ising_answers_get_answer": "ising_answers answers, i64 index, out ising_answer answer",
    # tensor.h
    "gpu_tensor_create": "context context, tensor_type type, i64 rank, i64[] shape, address values, out tensor result",
    "gpu_tensor_full": "context context, tensor_type type, i64 rank, i64[] shape, f64 value, out tensor result",
    "gpu_tensor_random_uniform": (
        "context context, i64 rank, i64[] shape, f32 low, f32 high, u64 seed, out tensor result"
    ),
    "gpu_tensor_random_normal": (
        "context context, i64 rank, i64[] shape, f32 mean, f32 deviation, u64 seed, out tensor result"
    ),
    "gpu_tensor_get_info": "tensor tensor, out tensor_info info",
    "gpu_tensor_get_values": "tensor tensor, tensor_type type, address values, i64 count",
    "gpu_tensor_set_values": "tensor tensor, tensor_type type, address values, i64 count",
    "gpu_tensor_get_item": "tensor tensor, out f64 value",
    "gpu_tensor_get_data": "tensor tensor, out address data",
    "gpu_tensor_fill": "tensor tensor, f64 value",
    "gpu_tensor_assign": "tensor tensor, tensor source",
    "gpu_tensor_clone": "tensor a, out tensor result",
    "gpu_tensor_contiguous": "tensor a, out tensor result",
    "gpu_tensor_convert": "tensor a, tensor_type type, out tensor result",
    "gpu_tensor_to_context": "tensor a, context context, out tensor result",
    "gpu_tensor_add": "tensor a, tensor b, out tensor result",
    "gpu_tensor_sub": "tensor a, tensor b, out tensor result",
    "gpu_tensor_mul": "tensor a, tensor b, out tensor result",
    "gpu_tensor_div": "tensor a, tensor b, out tensor result",
    "gpu_tensor_pow": "tensor a, tensor b, out tensor result",
    "gpu_tensor_add_into": "tensor a, tensor b, tensor out",
    "gpu_tensor_sub_into": "tensor a, tensor b, tensor out",
    "gpu_tensor_mul_into": "tensor a, tensor b, tensor out",
    "gpu_tensor_div_into": "tensor a, tensor b, tensor out",
    "gpu_tensor_add_in_place": "tensor a, tensor b",
    "gpu_tensor_sub_in_place": "tensor a, tensor b",
    "gpu_tensor_mul_in_place": "tensor a, tensor b",
    "gpu_tensor_div_in_place": "tensor a, tensor b",
    "gpu_tensor_add_scalar": "tensor a, f32 b, out tensor result",
    "gpu_tensor_sub_scalar": "tensor a, f32 b, out tensor result",
    "gpu_tensor_mul_scalar": "tensor a, f32 b, out tensor result",
    "gpu_tensor_div_scalar": "tensor a, f32 b, out tensor result",
    "gpu_tensor_pow_scalar": "tensor a, f32 b, out tensor result",
    "gpu_tensor_scalar_sub": "f32 a, tensor b, out tensor result",
    "gpu_tensor_scalar_div": "f32 a, tensor b, out tensor result",
    "gpu_tensor_sqrt": "tensor a, out tensor result",
    "gpu_tensor_exp": "tensor a, out tensor result",
    "gpu_tensor_log": "tensor a, out tensor result",
    "gpu_tensor_neg": "tensor a, out tensor result",
    "gpu_tensor_abs": "tensor a, out tensor result",
    "gpu_tensor_tanh": "tensor a, out tensor result",
    "gpu_tensor_sigmoid": "tensor a, out tensor result",
    "gpu_tensor_relu": "tensor a, out tensor result",
    "gpu_tensor_relu_backward": "tensor a, tensor grad, out tensor result",
    "gpu_tensor_reshape": "tensor a, i64 rank, i64[] shape, out tensor result",
    "gpu_tensor_permute": "tensor a, i64 rank, i64[] axes, out tensor result",
    "gpu_tensor_transpose": "tensor a, i64 first_axis, i64 second_axis, out tensor result",
    "gpu_tensor_slice": "tensor a, i64 axis, i64 start, i64 stop, i64 step, out tensor result",
    "gpu_tensor_expand": "tensor a, i64 rank, i64[] shape, out tensor result",
    "gpu_tensor_detach": "tensor a, out tensor result",
    "gpu_tensor_concatenate": "i64 count, tensor[] tensors, i64 axis, out tensor result",
    "gpu_tensor_repeat": "tensor a, i64 axis, i64 count, out tensor result",
    "gpu_tensor_select": "tensor a, i64 axis, tensor indices, out tensor result",
    "gpu_tensor_select_set": "tensor a, i64 axis, tensor indices, f32 value",
    "gpu_tensor_sum": "tensor a, i64 count, i64[] axes, i32 keep_axes, out tensor result",
    "gpu_tensor_mean": "tensor a, i64 count, i64[] axes, i32 keep_axes, out tensor result",
    "gpu_tensor_max": "tensor a, i64 count, i64[] axes, i32 keep_axes, out tensor result",
    "gpu_tensor_argmax": "tensor a, i64 count, i64[] axes, i32 keep_axes, out tensor result",
    "gpu_tensor_matmul": "tensor a, tensor b, out tensor result",
    "gpu_tensor_softmax": "tensor a, i64 axis, out tensor result",
    "gpu_tensor_log_softmax": "tensor a, i64 axis, out tensor result",
    "gpu_tensor_cross_entropy": "tensor logits, tensor labels, out tensor result",
    "gpu_tensor_conv2d": (
        "tensor input, tensor weights, tensor? bias, i64 stride_y, i64 stride_x, i64 padding_y, i64 padding_x, "
        "out tensor result"
    ),
    "gpu_tensor_max_pool2d": (
        "tensor input, i64 window_y, i64 window_x, i64 stride_y, i64 stride_x, i64 padding_y, i64 padding_x, "
        "out tensor result"
    ),
    "gpu_tensor_set_requires_grad": "tensor tensor, i32 required",
    "gpu_tensor_backward": "tensor tensor, tensor? grad, i32 retain_graph",
    "gpu_tensor_get_grad": "tensor tensor, out tensor result",
    "gpu_tensor_zero_grad": "tensor tensor",
    "gpu_context_set_grad_enabled": "context context, i32 enabled, out i32 previous",
    "gpu_optimizer_options_init": "out optimizer_options options",
    "gpu_optimizer_create": "i64 count, tensor[] parameters, optimizer_options options, out optimizer optimizer",
    "gpu_optimizer_step": "optimizer optimizer",
    "gpu_optimizer_zero_grad": "optimizer optimizer",
    "gpu_optimizer_set_learning_rate": "optimizer optimizer, f64 learning_rate",
    "gpu_recording_begin": "context context",
    "gpu_recording_end": "context context, out recording recording",
    "gpu_recording_replay": "recording recording",
    "gpu_tensor_file_read": "path path, out tensor_file file",
    "gpu_tensor_file_get_info": "tensor_file file, out tensor_file_info info",
    "gpu_tensor_file_get_tensor": "tensor_file file, context context, text? name, tensor_type type, out tensor result",
    "gpu_tensor_file_write": "path path, i64 count, text[] names, tensor[] tensors",
    "gpu_tensor_read": "context context, path path, tensor_type type, out tensor result",
    "gpu_tensor_write": "tensor tensor, path path",
    "gpu_tensor_to_dlpack": "tensor tensor, out address result",
    "gpu_tensor_from_dlpack": "context context, address managed, out tensor result",
    # mlp.h
    "gpu_mlp_data_options_init": "out mlp_data_options options",
    "gpu_mlp_data_read": "path path, mlp_data_options options, out mlp_data data",
    "gpu_mlp_data_create": "i64 rows, i64 columns, f32[] values, i64[] labels, text[]? names, out mlp_data data",
    "gpu_mlp_data_get_info": "mlp_data data, out mlp_data_info info",
    "gpu_mlp_options_init": "out mlp_options options",
    "gpu_mlp_train": "context context, mlp_data data, mlp_options options, out mlp_model model",
    "gpu_mlp_model_get_info": "mlp_model model, out mlp_model_info info",
    "gpu_mlp_model_get_options": "mlp_model model, out mlp_options options",
    "gpu_mlp_model_get_epoch": "mlp_model model, i64 index, out mlp_epoch epoch",
    "gpu_mlp_model_get_layer": (
        "mlp_model model, i64 layer, f32[] weights, i64 weight_count, f32[] bias, i64 bias_count"
    ),
    "gpu_mlp_model_read": "path path, out mlp_model model",
    "gpu_mlp_model_write": "mlp_model model, path path",
    "gpu_mlp_model_write_plot": "mlp_model model, path path",
    "gpu_mlp_predict": "context context, mlp_model model, mlp_data data, out mlp_predictions predictions",
    "gpu_mlp_predictions_get_info": "mlp_predictions predictions, out mlp_predictions_info info",
    "gpu_mlp_predictions_write": "mlp_predictions predictions, path path",
    # cipher.h
    "gpu_cipher_sets_translate": (
        "context context, i64 letters, i64 word_count, u64[] words, i64 mapping_count, u64[] mappings, u64[] results"
    ),
    "gpu_cipher_sets_pack": "i64 letters, i64 count, u8[] matrix, u64[] sets",
    "gpu_cipher_sets_unpack": "i64 letters, i64 count, u64[] sets, u8[] matrix",
    "gpu_cipher_key_create": "i64 count, text[] symbols, text[] letters, out cipher_key key",
    "gpu_cipher_key_read": "path path, out cipher_key key",
    "gpu_cipher_key_write": "cipher_key key, path path",
    "gpu_cipher_key_get_info": "cipher_key key, out cipher_key_info info",
    "gpu_cipher_text_create": "text content, cipher_symbols symbols, cipher_spaces spaces, out cipher_text text",
    "gpu_cipher_text_read": "path path, cipher_symbols symbols, cipher_spaces spaces, out cipher_text text",
    "gpu_cipher_text_get_info": "cipher_text text, out cipher_text_info info",
    "gpu_cipher_text_translate": (
        "cipher_text text, cipher_key key, char[] plaintext, i64 capacity, out i64 size, out i64 unknown"
    ),
    "gpu_cipher_model_create": "i64 count, text[] texts, i64 order, text? credit, out cipher_model model",
    "gpu_cipher_model_create_from_files": "i64 count, path[] paths, i64 order, text? credit, out cipher_model model",
    "gpu_cipher_model_create_english": "out cipher_model model",
    "gpu_cipher_model_read": "path path, out cipher_model model",
    "gpu_cipher_model_write": "cipher_model model, path path",
    "gpu_cipher_model_get_info": "cipher_model model, out cipher_model_info info",
    "gpu_cipher_solve_options_init": "out cipher_solve_options options",
    "gpu_cipher_solve": (
        "context context, cipher_text text, cipher_model model, cipher_solve_options options, "
        "out cipher_solutions solutions"
    ),
    "gpu_cipher_solutions_get_info": "cipher_solutions solutions, out cipher_solutions_info info",
    "gpu_cipher_solutions_get_solution": "cipher_solutions solutions, i64 index, out cipher_solution solution",
    "gpu_cipher_words_options_init": "out cipher_words_options options",
    "gpu_cipher_words_create": "text content, cipher_words_options options, out cipher_words words",
    "gpu_cipher_words_read": "path path, cipher_words_options options, out cipher_words words",
    "gpu_cipher_words_get_info": "cipher_words words, out cipher_words_info info",
    "gpu_cipher_match_options_init": "out cipher_match_options options",
    "gpu_cipher_match": (
        "context context, cipher_words words, cipher_words lexicon, cipher_match_options options, "
        "out cipher_matches matches"
    ),
    "gpu_cipher_matches_get_info": "cipher_matches matches, out cipher_matches_info info",
    "gpu_cipher_matches_get_entry": "cipher_matches matches, i64 index, out cipher_match_entry entry",
}

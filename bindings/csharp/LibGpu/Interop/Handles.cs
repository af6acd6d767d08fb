namespace LibGpu.Interop;

// One type for each kind of handle, so that the compiler checks what the C compiler would.

internal sealed class BufferHandle : Handle
{
    protected override void Destroy() => gpu_buffer_destroy(handle);
}

internal sealed class ArrayHandle : Handle
{
    protected override void Destroy() => gpu_array_destroy(handle);
}

internal sealed class OptimizerHandle : Handle
{
    protected override void Destroy() => gpu_optimizer_destroy(handle);
}

internal sealed class RecordingHandle : Handle
{
    protected override void Destroy() => gpu_recording_destroy(handle);
}

internal sealed class TensorFileHandle : Handle
{
    protected override void Destroy() => gpu_tensor_file_destroy(handle);
}

internal sealed class IsingProblemHandle : Handle
{
    protected override void Destroy() => gpu_ising_problem_destroy(handle);
}

internal sealed class IsingResultHandle : Handle
{
    protected override void Destroy() => gpu_ising_result_destroy(handle);
}

internal sealed class IsingReplicasHandle : Handle
{
    protected override void Destroy() => gpu_ising_replicas_destroy(handle);
}

internal sealed class IsingModelHandle : Handle
{
    protected override void Destroy() => gpu_ising_model_destroy(handle);
}

internal sealed class IsingAnswersHandle : Handle
{
    protected override void Destroy() => gpu_ising_answers_destroy(handle);
}

internal sealed class MlpDataHandle : Handle
{
    protected override void Destroy() => gpu_mlp_data_destroy(handle);
}

internal sealed class MlpModelHandle : Handle
{
    protected override void Destroy() => gpu_mlp_model_destroy(handle);
}

internal sealed class MlpPredictionsHandle : Handle
{
    protected override void Destroy() => gpu_mlp_predictions_destroy(handle);
}

internal sealed class CipherKeyHandle : Handle
{
    protected override void Destroy() => gpu_cipher_key_destroy(handle);
}

internal sealed class CipherTextHandle : Handle
{
    protected override void Destroy() => gpu_cipher_text_destroy(handle);
}

internal sealed class CipherModelHandle : Handle
{
    protected override void Destroy() => gpu_cipher_model_destroy(handle);
}

internal sealed class CipherSolutionsHandle : Handle
{
    protected override void Destroy() => gpu_cipher_solutions_destroy(handle);
}

internal sealed class CipherWordsHandle : Handle
{
    protected override void Destroy() => gpu_cipher_words_destroy(handle);
}

internal sealed class CipherMatchesHandle : Handle
{
    protected override void Destroy() => gpu_cipher_matches_destroy(handle);
}

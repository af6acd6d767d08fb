namespace LibGpu.Interop;

// The functions of gpu/mlp.h.
internal static unsafe partial class Native
{
    [LibraryImport(Library)]
    public static partial Status gpu_mlp_data_options_init(out gpu_mlp_data_options options, long struct_size);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_mlp_data_read(
        string path, in gpu_mlp_data_options options, out MlpDataHandle data);

    [LibraryImport(Library)]
    public static partial Status gpu_mlp_data_create(
        long rows, long columns, ReadOnlySpan<float> values, ReadOnlySpan<long> labels, byte** names,
        out MlpDataHandle data);

    [LibraryImport(Library)]
    public static partial void gpu_mlp_data_destroy(nint data);

    [LibraryImport(Library)]
    public static partial Status gpu_mlp_data_get_info(
        MlpDataHandle data, out gpu_mlp_data_info info, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_mlp_options_init(out gpu_mlp_options options, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_mlp_train(
        ContextHandle context, MlpDataHandle data, in gpu_mlp_options options, out MlpModelHandle model);

    [LibraryImport(Library)]
    public static partial void gpu_mlp_model_destroy(nint model);

    [LibraryImport(Library)]
    public static partial Status gpu_mlp_model_get_info(
        MlpModelHandle model, out gpu_mlp_model_info info, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_mlp_model_get_options(
        MlpModelHandle model, out gpu_mlp_options options, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_mlp_model_get_epoch(
        MlpModelHandle model, long index, out gpu_mlp_epoch epoch, long struct_size);

    [LibraryImport(Library)]
    public static partial Status gpu_mlp_model_get_layer(
        MlpModelHandle model, long layer, Span<float> weights, long weight_count, Span<float> bias, long bias_count);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_mlp_model_read(string path, out MlpModelHandle model);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_mlp_model_write(MlpModelHandle model, string path);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_mlp_model_write_plot(MlpModelHandle model, string path);

    [LibraryImport(Library)]
    public static partial Status gpu_mlp_predict(
        ContextHandle context, MlpModelHandle model, MlpDataHandle data, out MlpPredictionsHandle predictions);

    [LibraryImport(Library)]
    public static partial void gpu_mlp_predictions_destroy(nint predictions);

    [LibraryImport(Library)]
    public static partial Status gpu_mlp_predictions_get_info(
        MlpPredictionsHandle predictions, out gpu_mlp_predictions_info info, long struct_size);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial Status gpu_mlp_predictions_write(MlpPredictionsHandle predictions, string path);
}

namespace LibGpu.Interop;

// The structs of gpu/mlp.h.

internal unsafe struct gpu_mlp_data_options
{
    public long struct_size;
    public byte* labels_path;
    public byte* label_column;
    public byte* category_columns;
    public byte* ignore_columns;
    public MlpHeader header;
    public int test_part;
}

internal unsafe struct gpu_mlp_data_info
{
    public long struct_size;
    public long rows;
    public long columns;
    public long has_test_part;
    public byte* warnings;
}

internal struct gpu_mlp_epoch
{
    public long struct_size;
    public long number;
    public double loss;
    public double test_loss;
    public double test_accuracy;
    public double samples_per_second;
}

internal unsafe struct gpu_mlp_options
{
    public long struct_size;
    public long hidden_count;
    public long* hidden;
    public long epochs;
    public long batch;
    public long limit;
    public MlpOptimizer optimizer;
    public MlpSchedule schedule;
    public double learning_rate;
    public double momentum;
    public double weight_decay;
    public double holdout;
    public ulong seed;
    public int shuffle;
    public MlpScaling scaling;
    public GpuPrecision precision;
    public MlpKernel kernel;
    public nint test;
    public nint resume;
    public byte* checkpoint_path;
    public delegate* unmanaged<gpu_progress*, nint, int> progress;
    public delegate* unmanaged<gpu_mlp_epoch*, nint, int> on_epoch;
    public nint user_data;
}

internal unsafe struct gpu_mlp_model_info
{
    public long struct_size;
    public long layers;
    public long* widths;
    public long classes;
    public byte** class_names;
    public long features;
    public long label_column;
    public byte* label_name;
    public long training_rows;
    public long epochs;
    public long test_rows;
    public long steps;
    public byte* kernel;
    public double seconds;
    public double preparing_seconds;
    public double transfer_seconds;
    public double training_seconds;
    public double testing_seconds;
    public byte* warnings;
}

internal unsafe struct gpu_mlp_predictions_info
{
    public long struct_size;
    public long rows;
    public long classes;
    public long* predicted;
    public float* probabilities;
    public long labelled;
    public double accuracy;
    public double loss;
    public long* confusion;
    public double seconds;
    public byte* warnings;
}

namespace LibGpu.Interop;

// The structs of gpu/tensor.h.

internal unsafe struct gpu_tensor_info
{
    public long struct_size;
    public TensorType type;
    public int requires_grad;
    public long rank;
    public long* shape;
    public long* strides;
    public long size;
    public byte* device;
}

internal struct gpu_optimizer_options
{
    public long struct_size;
    public OptimizerAlgorithm algorithm;
    public int decoupled_weight_decay;
    public double learning_rate;
    public double weight_decay;
    public double momentum;
    public double beta1;
    public double beta2;
    public double epsilon;
}

internal unsafe struct gpu_tensor_file_info
{
    public long struct_size;
    public long count;
    public byte** names;
    public byte* warnings;
}

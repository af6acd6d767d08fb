using System.Runtime.CompilerServices;

namespace LibGpu;

public sealed partial class Tensor
{
    private delegate Status Unary(TensorHandle a, out TensorHandle result);

    private delegate Status Binary<in TA, in TB>(TA a, TB b, out TensorHandle result);

    /// <summary>The elementwise sum.</summary>
    public static Tensor operator +(Tensor a, Tensor b) => Require.NotNull(a).Apply(gpu_tensor_add, a.Operand(b));

    /// <summary>The sum of each element and a number.</summary>
    public static Tensor operator +(Tensor a, float b) => Require.NotNull(a).Apply(gpu_tensor_add_scalar, b);

    /// <summary>The sum of a number and each element.</summary>
    public static Tensor operator +(float a, Tensor b) => Require.NotNull(b) + a;

    /// <summary>The elementwise difference.</summary>
    public static Tensor operator -(Tensor a, Tensor b) => Require.NotNull(a).Apply(gpu_tensor_sub, a.Operand(b));

    /// <summary>The difference of each element and a number.</summary>
    public static Tensor operator -(Tensor a, float b) => Require.NotNull(a).Apply(gpu_tensor_sub_scalar, b);

    /// <summary>The difference of a number and each element.</summary>
    public static Tensor operator -(float a, Tensor b) => Require.NotNull(b).ApplyTo(a, gpu_tensor_scalar_sub);

    /// <summary>The elementwise product. <see cref="MatMul"/> multiplies matrices.</summary>
    public static Tensor operator *(Tensor a, Tensor b) => Require.NotNull(a).Apply(gpu_tensor_mul, a.Operand(b));

    /// <summary>The product of each element and a number.</summary>
    public static Tensor operator *(Tensor a, float b) => Require.NotNull(a).Apply(gpu_tensor_mul_scalar, b);

    /// <summary>The product of a number and each element.</summary>
    public static Tensor operator *(float a, Tensor b) => Require.NotNull(b) * a;

    /// <summary>The elementwise quotient.</summary>
    public static Tensor operator /(Tensor a, Tensor b) => Require.NotNull(a).Apply(gpu_tensor_div, a.Operand(b));

    /// <summary>The quotient of each element and a number.</summary>
    public static Tensor operator /(Tensor a, float b) => Require.NotNull(a).Apply(gpu_tensor_div_scalar, b);

    /// <summary>The quotient of a number and each element.</summary>
    public static Tensor operator /(float a, Tensor b) => Require.NotNull(b).ApplyTo(a, gpu_tensor_scalar_div);

    /// <summary>The sum of each element and an integer, which is exact for int64.</summary>
    public static Tensor operator +(Tensor a, long b) =>
        IsInt64(a) ? a.WithInteger(b, scalar => a + scalar) : a + (float)b;

    /// <summary>The sum of an integer and each element, which is exact for int64.</summary>
    public static Tensor operator +(long a, Tensor b) =>
        IsInt64(b) ? b.WithInteger(a, scalar => scalar + b) : (float)a + b;

    /// <summary>The difference of each element and an integer, which is exact for int64.</summary>
    public static Tensor operator -(Tensor a, long b) =>
        IsInt64(a) ? a.WithInteger(b, scalar => a - scalar) : a - (float)b;

    /// <summary>The difference of an integer and each element, which is exact for int64.</summary>
    public static Tensor operator -(long a, Tensor b) =>
        IsInt64(b) ? b.WithInteger(a, scalar => scalar - b) : (float)a - b;

    /// <summary>The product of each element and an integer, which is exact for int64.</summary>
    public static Tensor operator *(Tensor a, long b) =>
        IsInt64(a) ? a.WithInteger(b, scalar => a * scalar) : a * (float)b;

    /// <summary>The product of an integer and each element, which is exact for int64.</summary>
    public static Tensor operator *(long a, Tensor b) =>
        IsInt64(b) ? b.WithInteger(a, scalar => scalar * b) : (float)a * b;

    /// <summary>The negative of each element.</summary>
    public static Tensor operator -(Tensor a) => Require.NotNull(a).Apply(gpu_tensor_neg);

    /// <summary>Writes the sum to <paramref name="destination"/>, which may overlap the operands.</summary>
    public static void Add(Tensor a, Tensor b, Tensor destination) => Into(gpu_tensor_add_into, a, b, destination);

    /// <summary>Writes the difference to <paramref name="destination"/>, which may overlap the operands.</summary>
    public static void Subtract(Tensor a, Tensor b, Tensor destination) => Into(gpu_tensor_sub_into, a, b, destination);

    /// <summary>Writes the product to <paramref name="destination"/>, which may overlap the operands.</summary>
    public static void Multiply(Tensor a, Tensor b, Tensor destination) => Into(gpu_tensor_mul_into, a, b, destination);

    /// <summary>Writes the quotient to <paramref name="destination"/>, which may overlap the operands.</summary>
    public static void Divide(Tensor a, Tensor b, Tensor destination) => Into(gpu_tensor_div_into, a, b, destination);

    /// <summary>Replaces the values with the sum. <c>a += b</c> makes a new tensor instead.</summary>
    public void AddInPlace(Tensor other) => Update(gpu_tensor_add_in_place, Operand(other));

    /// <summary>Replaces the values with the difference. <c>a -= b</c> makes a new tensor instead.</summary>
    public void SubtractInPlace(Tensor other) => Update(gpu_tensor_sub_in_place, Operand(other));

    /// <summary>Replaces the values with the product. <c>a *= b</c> makes a new tensor instead.</summary>
    public void MultiplyInPlace(Tensor other) => Update(gpu_tensor_mul_in_place, Operand(other));

    /// <summary>Replaces the values with the quotient. <c>a /= b</c> makes a new tensor instead.</summary>
    public void DivideInPlace(Tensor other) => Update(gpu_tensor_div_in_place, Operand(other));

    /// <summary>Each element to the power of its counterpart.</summary>
    public Tensor Pow(Tensor exponent) => Apply(gpu_tensor_pow, Operand(exponent));

    /// <summary>Each element to a power.</summary>
    public Tensor Pow(float exponent) => Apply(gpu_tensor_pow_scalar, exponent);

    /// <summary>Each element to a whole power, which is exact for int64.</summary>
    public Tensor Pow(long exponent) => IsInt64(this) ? WithInteger(exponent, Pow) : Pow((float)exponent);

    /// <summary>A tensor of rank 0 with this one's context and type.</summary>
    public Tensor ScalarLike(long value) => Apply(gpu_tensor_scalar_like, value);

    /// <summary>The square root of each element.</summary>
    public Tensor Sqrt() => Apply(gpu_tensor_sqrt);

    /// <summary>The exponential of each element.</summary>
    public Tensor Exp() => Apply(gpu_tensor_exp);

    /// <summary>The natural logarithm of each element.</summary>
    public Tensor Log() => Apply(gpu_tensor_log);

    /// <summary>The absolute value of each element.</summary>
    public Tensor Abs() => Apply(gpu_tensor_abs);

    /// <summary>The hyperbolic tangent of each element.</summary>
    public Tensor Tanh() => Apply(gpu_tensor_tanh);

    /// <summary>The logistic function of each element.</summary>
    public Tensor Sigmoid() => Apply(gpu_tensor_sigmoid);

    /// <summary>The positive part of each element.</summary>
    public Tensor Relu() => Apply(gpu_tensor_relu);

    /// <summary>0 where this tensor, the operand of a ReLU, is not positive, and the gradient elsewhere.</summary>
    public Tensor ReluBackward(Tensor grad) => Apply(gpu_tensor_relu_backward, Operand(grad));

    private static bool IsInt64(Tensor tensor, [CallerArgumentExpression(nameof(tensor))] string name = "") =>
        Require.NotNull(tensor, name).Type == TensorType.Int64;

    private Tensor WithInteger(long value, Func<Tensor, Tensor> operation)
    {
        using Tensor scalar = ScalarLike(value);
        return operation(scalar);
    }

    private static void Into(
        Func<TensorHandle, TensorHandle, TensorHandle, Status> operation, Tensor a, Tensor b, Tensor destination)
    {
        using var call = Require.NotNull(a).Enter();
        operation(a.Handle, a.Operand(b), a.Operand(destination)).Check();
    }

    private Tensor Apply(Unary operation, bool isView = false)
    {
        using var call = Enter();
        return new(Context, operation(Handle, out var result), result, isView);
    }

    private Tensor Apply<T>(Binary<TensorHandle, T> operation, T operand)
    {
        using var call = Enter();
        return new(Context, operation(Handle, operand, out var result), result);
    }

    private Tensor ApplyTo(float number, Binary<float, TensorHandle> operation)
    {
        using var call = Enter();
        return new(Context, operation(number, Handle, out var result), result);
    }

    private void Update(Func<TensorHandle, TensorHandle, Status> operation, TensorHandle operand)
    {
        using var call = Enter();
        operation(Handle, operand).Check();
    }
}

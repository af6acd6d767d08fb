namespace LibGpu.Interop;

/// <summary>Copies of what the library returns, so that nothing public points into memory that Dispose frees.</summary>
internal static unsafe class Copy
{
    public static string Text(byte* text) => Marshal.PtrToStringUTF8((nint)text) ?? "";

    public static ImmutableArray<string> Lines(byte* text) =>
        Freeze(Text(text).Split('\n', StringSplitOptions.RemoveEmptyEntries));

    public static ImmutableArray<string> Texts(byte** texts, long count) =>
        List(texts == null ? 0 : count, index => Text(texts[index]));

    public static ImmutableArray<T> Values<T>(T* values, long count) where T : unmanaged =>
        values == null ? [] : ImmutableArray.Create(new ReadOnlySpan<T>(values, checked((int)count)));

    public static ImmutableArray<T> List<T>(long count, Func<int, T> item)
    {
        var items = new T[count];
        for (int index = 0; index < items.Length; index++)
            items[index] = item(index);
        return Freeze(items);
    }

    /// <summary>Takes over an array that nothing else refers to.</summary>
    public static ImmutableArray<T> Freeze<T>(T[] items) => ImmutableCollectionsMarshal.AsImmutableArray(items);

    // TimeSpan.FromSeconds throws on NaN.
    public static TimeSpan Time(double seconds) => seconds > 0 ? TimeSpan.FromSeconds(seconds) : TimeSpan.Zero;

    public static double? Optional(double value) => double.IsNaN(value) ? null : value;
}

namespace LibGpu.Interop;

internal enum Transpose
{
    No = 111,
    Yes = 112,
}

namespace LibGpu.Interop;

internal enum Transpose
{
    No = 111,
    Yes = 112,
    Conjugate = 113,
}

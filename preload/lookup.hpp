// Finds the functions of the cuBLAS and the driver that the program has loaded itself.
#pragma once

namespace preload {

/// The function of the cuBLAS that the code at `caller` would have reached without this library, or null. A process
/// may hold several versions of cuBLAS, each visible only to the module that needs it.
void* cublas_function(const void* caller, const char* name);
/// Null if the program has not loaded the driver.
void* driver_function(const char* name);

}  // namespace preload

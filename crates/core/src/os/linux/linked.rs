//! The OpenCL functions that the linker gave us. A loader that the program linked statically can
//! be found in no other way, since a program exports only what a library refers to.

use std::ffi::{CStr, c_void};

use super::objects::is_code;

/// Refers to each function weakly, which stable Rust cannot, so that it may also be missing.
macro_rules! weak_functions {
    ($($name:literal),*) => {
        const NAMES: &[&str] = &[$($name),*];
        std::arch::global_asm!(
            ".pushsection .data.rel.ro.opencl_target_linked, \"aw\"",
            ".balign 8",
            ".weak opencl_target_linked",
            ".hidden opencl_target_linked",
            "opencl_target_linked:",
            // Unlike `.weak`, this leaves alone a reference that other code in this object makes.
            $(concat!(".weakref weak_", $name, ", ", $name, "\n.dc.a weak_", $name),)*
            ".popsection",
        );
    };
}

weak_functions!(
    "clGetPlatformIDs",
    "clGetPlatformInfo",
    "clGetDeviceIDs",
    "clGetDeviceInfo",
    "clGetExtensionFunctionAddress",
    "clCreateContext",
    "clGetContextInfo",
    "clCreateProgramWithSource",
    "clBuildProgram",
    "clGetProgramBuildInfo",
    "clReleaseProgram"
);

unsafe extern "C" {
    static opencl_target_linked: [*mut c_void; NAMES.len()];
}

/// The linked function of this name, if there is one. A program that opens the loader itself may
/// keep its function pointers in variables with the very same names. Those are not functions, so
/// such a program gets `None`.
pub fn linked_function(name: &CStr) -> Option<*mut c_void> {
    let index = NAMES.iter().position(|known| known.as_bytes() == name.to_bytes())?;
    // SAFETY: the table is defined above, and is never written after the library has loaded.
    let table = unsafe { &opencl_target_linked };
    (!table[index].is_null() && (index > 0 || is_code(table[0]))).then_some(table[index])
}

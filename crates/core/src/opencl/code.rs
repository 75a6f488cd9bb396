//! OpenCL's status codes and their names. This is also where we decide which codes mean that a
//! driver failed, and which only mean that it has no answer.

use std::borrow::Cow;
use std::ffi::CStr;
use std::fmt;

use cl_sys::cl_int;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Code(pub cl_int);

/// An OpenCL call that failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[error("{call} failed with {code}")]
pub struct CallError {
    pub call: Cow<'static, str>,
    pub code: Code,
}

impl Code {
    pub const DEVICE_NOT_FOUND: Self = Self(cl_sys::CL_DEVICE_NOT_FOUND);
    pub const OUT_OF_RESOURCES: Self = Self(cl_sys::CL_OUT_OF_RESOURCES);
    pub const INVALID_DEVICE: Self = Self(cl_sys::CL_INVALID_DEVICE);
    pub const OUT_OF_HOST_MEMORY: Self = Self(cl_sys::CL_OUT_OF_HOST_MEMORY);
    pub const INVALID_VALUE: Self = Self(cl_sys::CL_INVALID_VALUE);
    pub const INVALID_DEVICE_TYPE: Self = Self(cl_sys::CL_INVALID_DEVICE_TYPE);
    pub const INVALID_PLATFORM: Self = Self(cl_sys::CL_INVALID_PLATFORM);
    pub const INVALID_OPERATION: Self = Self(cl_sys::CL_INVALID_OPERATION);
    pub const INVALID_GL_SHAREGROUP: Self = Self(-1000);
    pub const PLATFORM_NOT_FOUND: Self = Self(-1001);

    pub fn check(status: cl_int) -> Result<(), Self> {
        match status {
            cl_sys::CL_SUCCESS => Ok(()),
            _ => Err(Self(status)),
        }
    }

    /// Makes a call, and makes it once more if it fails.
    pub fn with_one_retry(mut call: impl FnMut() -> cl_int) -> Result<(), Self> {
        match Self::check(call()) {
            Err(code) if code.is_failure() => Self::check(call()),
            result => result,
        }
    }

    /// Whether the driver could not answer. Any other refusal means that it has no answer.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::OUT_OF_RESOURCES | Self::OUT_OF_HOST_MEMORY | Self::INVALID_DEVICE)
    }

    pub fn status<T>(result: &Result<T, Self>) -> cl_int {
        result.as_ref().err().map_or(cl_sys::CL_SUCCESS, |code| code.0)
    }

    pub fn during(self, call: &'static str) -> CallError {
        CallError { call: call.into(), code: self }
    }

    pub fn name(self) -> &'static CStr {
        match self.0 {
            0 => c"CL_SUCCESS",
            -1 => c"CL_DEVICE_NOT_FOUND",
            -2 => c"CL_DEVICE_NOT_AVAILABLE",
            -3 => c"CL_COMPILER_NOT_AVAILABLE",
            -4 => c"CL_MEM_OBJECT_ALLOCATION_FAILURE",
            -5 => c"CL_OUT_OF_RESOURCES",
            -6 => c"CL_OUT_OF_HOST_MEMORY",
            -7 => c"CL_PROFILING_INFO_NOT_AVAILABLE",
            -8 => c"CL_MEM_COPY_OVERLAP",
            -9 => c"CL_IMAGE_FORMAT_MISMATCH",
            -10 => c"CL_IMAGE_FORMAT_NOT_SUPPORTED",
            -11 => c"CL_BUILD_PROGRAM_FAILURE",
            -12 => c"CL_MAP_FAILURE",
            -13 => c"CL_MISALIGNED_SUB_BUFFER_OFFSET",
            -14 => c"CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
            -15 => c"CL_COMPILE_PROGRAM_FAILURE",
            -16 => c"CL_LINKER_NOT_AVAILABLE",
            -17 => c"CL_LINK_PROGRAM_FAILURE",
            -18 => c"CL_DEVICE_PARTITION_FAILED",
            -19 => c"CL_KERNEL_ARG_INFO_NOT_AVAILABLE",
            -30 => c"CL_INVALID_VALUE",
            -31 => c"CL_INVALID_DEVICE_TYPE",
            -32 => c"CL_INVALID_PLATFORM",
            -33 => c"CL_INVALID_DEVICE",
            -34 => c"CL_INVALID_CONTEXT",
            -35 => c"CL_INVALID_QUEUE_PROPERTIES",
            -36 => c"CL_INVALID_COMMAND_QUEUE",
            -37 => c"CL_INVALID_HOST_PTR",
            -38 => c"CL_INVALID_MEM_OBJECT",
            -39 => c"CL_INVALID_IMAGE_FORMAT_DESCRIPTOR",
            -40 => c"CL_INVALID_IMAGE_SIZE",
            -41 => c"CL_INVALID_SAMPLER",
            -42 => c"CL_INVALID_BINARY",
            -43 => c"CL_INVALID_BUILD_OPTIONS",
            -44 => c"CL_INVALID_PROGRAM",
            -45 => c"CL_INVALID_PROGRAM_EXECUTABLE",
            -46 => c"CL_INVALID_KERNEL_NAME",
            -47 => c"CL_INVALID_KERNEL_DEFINITION",
            -48 => c"CL_INVALID_KERNEL",
            -49 => c"CL_INVALID_ARG_INDEX",
            -50 => c"CL_INVALID_ARG_VALUE",
            -51 => c"CL_INVALID_ARG_SIZE",
            -52 => c"CL_INVALID_KERNEL_ARGS",
            -53 => c"CL_INVALID_WORK_DIMENSION",
            -54 => c"CL_INVALID_WORK_GROUP_SIZE",
            -55 => c"CL_INVALID_WORK_ITEM_SIZE",
            -56 => c"CL_INVALID_GLOBAL_OFFSET",
            -57 => c"CL_INVALID_EVENT_WAIT_LIST",
            -58 => c"CL_INVALID_EVENT",
            -59 => c"CL_INVALID_OPERATION",
            -60 => c"CL_INVALID_GL_OBJECT",
            -61 => c"CL_INVALID_BUFFER_SIZE",
            -62 => c"CL_INVALID_MIP_LEVEL",
            -63 => c"CL_INVALID_GLOBAL_WORK_SIZE",
            -64 => c"CL_INVALID_PROPERTY",
            -65 => c"CL_INVALID_IMAGE_DESCRIPTOR",
            -66 => c"CL_INVALID_COMPILER_OPTIONS",
            -67 => c"CL_INVALID_LINKER_OPTIONS",
            -68 => c"CL_INVALID_DEVICE_PARTITION_COUNT",
            -69 => c"CL_INVALID_PIPE_SIZE",
            -70 => c"CL_INVALID_DEVICE_QUEUE",
            -71 => c"CL_INVALID_SPEC_ID",
            -72 => c"CL_MAX_SIZE_RESTRICTION_EXCEEDED",
            -1000 => c"CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR",
            -1001 => c"CL_PLATFORM_NOT_FOUND_KHR",
            -1057 => c"CL_DEVICE_PARTITION_FAILED_EXT",
            -1058 => c"CL_INVALID_PARTITION_COUNT_EXT",
            -1059 => c"CL_INVALID_PARTITION_NAME_EXT",
            -1092 => c"CL_EGL_RESOURCE_NOT_ACQUIRED_KHR",
            -1093 => c"CL_INVALID_EGL_OBJECT_KHR",
            -1121 => c"CL_CONTEXT_TERMINATED_KHR",
            -1138 => c"CL_INVALID_COMMAND_BUFFER_KHR",
            -1139 => c"CL_INVALID_SYNC_POINT_WAIT_LIST_KHR",
            -1140 => c"CL_INCOMPATIBLE_COMMAND_QUEUE_KHR",
            -1141 => c"CL_INVALID_MUTABLE_COMMAND_KHR",
            -1142 => c"CL_INVALID_SEMAPHORE_KHR",
            _ => c"unknown OpenCL error",
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} ({})", self.name().to_string_lossy(), self.0)
    }
}

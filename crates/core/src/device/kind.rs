//! The kinds of device that `type=` tells apart. They are finer than OpenCL's types, and do not
//! always agree with the type that a driver claims.

/// What a device is, whatever type it claims.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Kind {
    /// A GPU with memory of its own.
    DiscreteGpu,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// An FPGA, a DSP or the like.
    Accelerator,
    /// The host's processor.
    Cpu,
    /// A device that runs only built-in kernels.
    Custom,
    /// Software that stands in for hardware, such as Oclgrind or llvmpipe.
    Emulator,
    /// The driver does not say.
    #[default]
    Unknown,
}

impl Kind {
    pub(super) fn claimed(type_bits: u64) -> Self {
        let kinds = [
            (cl_sys::CL_DEVICE_TYPE_GPU, Self::DiscreteGpu),
            (cl_sys::CL_DEVICE_TYPE_ACCELERATOR, Self::Accelerator),
            (cl_sys::CL_DEVICE_TYPE_CPU, Self::Cpu),
            (cl_sys::CL_DEVICE_TYPE_CUSTOM, Self::Custom),
        ];
        let claimed = kinds.into_iter().find(|&(bit, _)| type_bits & bit != 0);
        claimed.map_or(Self::Unknown, |(_, kind)| kind)
    }

    /// Whether `type=gpu` matches it.
    pub fn is_gpu(self) -> bool {
        matches!(self, Self::DiscreteGpu | Self::IntegratedGpu)
    }

    /// As targets and `opencl-target list` spell it.
    pub fn word(self) -> &'static str {
        match self {
            Self::DiscreteGpu => "dgpu",
            Self::IntegratedGpu => "igpu",
            Self::Accelerator => "accelerator",
            Self::Cpu => "cpu",
            Self::Custom => "custom",
            Self::Emulator => "emulator",
            Self::Unknown => "unknown",
        }
    }
}

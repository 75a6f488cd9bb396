//! What each maker's GPUs need in order to offer an OpenCL device.

use std::path::Path;

use opencl_target_core::device::{Driver, Vendor};

pub struct Maker {
    pub vendor: Vendor,
    pub name: &'static str,
    /// The kernel drivers under which its cards can compute.
    pub kernel_drivers: &'static [&'static str],
    /// The nodes that its OpenCL driver needs beside each card's own.
    pub shared_nodes: &'static [&'static str],
    /// The options with which Docker passes its cards into a container.
    pub container_options: &'static str,
    /// The variables that show its driver only some cards.
    pub visibility_variables: &'static [&'static str],
    /// How the file name of its OpenCL driver starts.
    pub library_start: &'static str,
    /// Where that driver is installed. A bare name is found by the dynamic linker, and `*` stands
    /// for the rest of one folder's name.
    pub libraries: &'static [&'static str],
    pub icd_file: &'static str,
    pub platform: &'static str,
    /// Its devices' versions, with each digit as 0.
    pub version_shapes: &'static [&'static str],
    /// A variable and value with which its driver offers cards that it otherwise leaves out.
    pub switch: Option<(&'static str, &'static str)>,
    /// The word in `RUSTICL_ENABLE` with which Mesa offers its cards.
    pub mesa_driver: Option<&'static str>,
    /// Words of its driver's complaints, each with the fix.
    pub complaints: &'static [(&'static str, &'static str)],
}

pub static MAKERS: [Maker; 3] = [
    Maker {
        vendor: Vendor::NVIDIA,
        name: "NVIDIA",
        kernel_drivers: &["nvidia"],
        shared_nodes: &["/dev/nvidiactl", NVIDIA_UVM],
        container_options: "--gpus all",
        visibility_variables: &["CUDA_VISIBLE_DEVICES"],
        library_start: "libnvidia-opencl.",
        libraries: &["libnvidia-opencl.so.1", "/usr/local/nvidia/lib*/libnvidia-opencl.so.1"],
        icd_file: "nvidia.icd",
        platform: "NVIDIA CUDA",
        version_shapes: &["OpenCL 0.0 CUDA"],
        switch: None,
        mesa_driver: None,
        complaints: &[],
    },
    Maker {
        vendor: Vendor::AMD,
        name: "AMD",
        kernel_drivers: &["amdgpu"],
        shared_nodes: &["/dev/kfd"],
        container_options: "--device /dev/dri --device /dev/kfd",
        visibility_variables: &["ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"],
        library_start: "libamdocl",
        libraries: &[
            "libamdocl64.so",
            "/opt/rocm*/lib/libamdocl64.so",
            "/opt/rocm*/opencl/lib/libamdocl64.so",
        ],
        icd_file: "amdocl64.icd",
        platform: "AMD Accelerated Parallel Processing",
        version_shapes: &["OpenCL 0.0 AMD-APP"],
        switch: Some(("ROC_ENABLE_PRE_VEGA", "1")),
        mesa_driver: Some("radeonsi"),
        complaints: &[("atomics", "move the card to a slot that supports PCIe atomics")],
    },
    Maker {
        vendor: Vendor::INTEL,
        name: "Intel",
        kernel_drivers: &["i915", "xe"],
        shared_nodes: &[],
        container_options: "--device /dev/dri",
        visibility_variables: &["ZE_AFFINITY_MASK"],
        library_start: "libigdrcl",
        libraries: &[
            "/usr/lib/*/intel-opencl/libigdrcl.so",
            "/usr/lib*/intel-opencl/libigdrcl.so",
            "/usr/local/lib/intel-opencl/libigdrcl.so",
        ],
        icd_file: "intel.icd",
        platform: "Intel(R) OpenCL Graphics",
        version_shapes: &["OpenCL 0.0 NEO ", "OpenCL 0.0 LEO "],
        switch: None,
        mesa_driver: Some("iris"),
        complaints: &[("BAR", "turn on Resizable BAR and Above 4G Decoding in the firmware")],
    },
];

pub const NVIDIA_UVM: &str = "/dev/nvidia-uvm";
pub const RUSTICL_VARIABLE: &str = "RUSTICL_ENABLE";

impl Maker {
    pub fn of(vendor: Vendor) -> &'static Self {
        MAKERS.iter().find(|maker| maker.vendor == vendor).expect("only their GPUs are read")
    }

    /// Whether `driver` is this maker's own.
    pub fn made(&self, driver: &Driver) -> bool {
        file_name_starts(driver, self.library_start)
    }

    /// Whether `driver` is Mesa's rusticl, and that can drive this maker's cards.
    pub fn is_served_by_mesa(&self, driver: &Driver) -> bool {
        self.mesa_driver.is_some() && file_name_starts(driver, "libRusticlOpenCL")
    }

    /// The names under which its driver may be installed here, the most usual first.
    pub fn installed_libraries(&self) -> Vec<Driver> {
        let expand = |&pattern: &&str| match pattern.split_once('*') {
            None => vec![Driver::from_library(pattern)],
            Some((start, rest)) => {
                let parent = &start[..=start.rfind('/').expect("a pattern is a whole path")];
                let entries = std::fs::read_dir(parent).into_iter().flatten().flatten();
                let dirs = entries.filter_map(|entry| entry.path().to_str().map(String::from));
                let mut files: Vec<_> =
                    dirs.filter(|dir| dir.starts_with(start)).map(|dir| dir + rest).collect();
                files.retain(|file| Path::new(file).exists());
                // `/opt/rocm` sorts after `/opt/rocm-6.2`, and is the link that outlives upgrades.
                files.sort();
                files.into_iter().rev().map(Driver::from_library).collect()
            }
        };
        self.libraries.iter().flat_map(expand).collect()
    }
}

fn file_name_starts(driver: &Driver, start: &str) -> bool {
    let name = Path::new(&driver.library).file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(start.as_bytes())
}

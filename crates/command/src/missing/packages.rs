//! How each distribution installs the drivers.

use opencl_target_core::device::Vendor;

use crate::system::linux::host::Host;

/// Each step is a command, in which `#` stands for sudo, or else a sentence.
struct Distribution {
    /// As `/etc/os-release` has it.
    id: &'static str,
    nvidia_kernel: &'static str,
    /// `NNN` stands for the kernel module's major version.
    nvidia: &'static str,
    amd: &'static str,
    intel: &'static str,
    mesa: &'static str,
}

static DISTRIBUTIONS: [Distribution; 5] = [
    Distribution {
        id: "debian",
        nvidia_kernel: "#apt install nvidia-driver",
        nvidia: "#apt install nvidia-opencl-icd",
        amd: "#apt install rocm-opencl-icd",
        intel: "#apt install intel-opencl-icd",
        mesa: "#apt install mesa-opencl-icd",
    },
    Distribution {
        id: "ubuntu",
        nvidia_kernel: "#ubuntu-drivers install",
        nvidia: "#apt install nvidia-driver-NNN",
        amd: "#amdgpu-install --usecase=opencl",
        intel: "#apt install intel-opencl-icd",
        mesa: "#apt install mesa-opencl-icd",
    },
    Distribution {
        id: "fedora",
        nvidia_kernel: "enable RPM Fusion, then #dnf install akmod-nvidia",
        nvidia: "enable RPM Fusion, then #dnf install xorg-x11-drv-nvidia-cuda",
        amd: "#dnf install rocm-opencl",
        intel: "#dnf install intel-compute-runtime",
        mesa: "#dnf install mesa-libOpenCL",
    },
    Distribution {
        id: "arch",
        nvidia_kernel: "#pacman -S nvidia-open",
        nvidia: "#pacman -S opencl-nvidia",
        amd: "#pacman -S rocm-opencl-runtime",
        intel: "#pacman -S intel-compute-runtime",
        mesa: "#pacman -S opencl-mesa",
    },
    Distribution {
        id: "nixos",
        nvidia_kernel: "add \"nvidia\" to services.xserver.videoDrivers",
        nvidia: "set hardware.graphics.enable = true",
        amd: "set hardware.amdgpu.opencl.enable = true",
        intel: "add intel-compute-runtime to hardware.graphics.extraPackages",
        mesa: "add mesa.opencl to hardware.graphics.extraPackages",
    },
];

static ANY_OTHER: Distribution = Distribution {
    id: "",
    nvidia_kernel: "install NVIDIA's driver",
    nvidia: "install the OpenCL part of NVIDIA's driver, libnvidia-opencl",
    amd: "install the OpenCL runtime of AMD's ROCm",
    intel: "install Intel's compute runtime for OpenCL",
    mesa: "install Mesa's OpenCL driver, rusticl",
};

fn step(host: &Host, pick: impl Fn(&Distribution) -> &'static str) -> String {
    let find = |id: &String| DISTRIBUTIONS.iter().find(|known| known.id == id);
    pick(host.distributions.iter().find_map(find).unwrap_or(&ANY_OTHER)).replace('#', host.sudo)
}

pub fn install_nvidias_module(host: &Host) -> String {
    step(host, |it| it.nvidia_kernel)
}

pub fn install_mesa(host: &Host) -> String {
    step(host, |it| it.mesa)
}

pub fn install_driver(host: &Host, vendor: Vendor, nvidias_module: Option<&str>) -> String {
    let major = nvidias_module.and_then(|version| version.split('.').next()?.parse::<u32>().ok());
    let step = step(host, |it| match vendor {
        Vendor::NVIDIA => it.nvidia,
        Vendor::AMD => it.amd,
        _ => it.intel,
    });
    major.map_or(step.clone(), |major| step.replace("NNN", &major.to_string()))
}

//! Other people's loaders, which `tests/fetch-peers.sh` fetches.

use std::path::PathBuf;

use super::toolchain::built;

/// The `libOpenCL` in a folder of `build/peers`.
pub fn loader_in(dir: &str) -> PathBuf {
    let files = std::fs::read_dir(built(&format!("peers/{dir}"))).unwrap();
    let mut paths = files.map(|entry| entry.unwrap().path());
    paths.find(|path| path.file_name().unwrap().to_string_lossy().starts_with("libOpenCL")).unwrap()
}

pub fn system_loader() -> PathBuf {
    format!("/usr/lib/{}-linux-gnu/libOpenCL.so.1", std::env::consts::ARCH).into()
}

pub fn cuda_loader() -> PathBuf {
    loader_in("cuda/nvidia/cuda_opencl/lib")
}

/// ocl-icd 2.3.5, which knows `cl_khr_icd` 2.0 and reads `OCL_ICD_FILENAMES`.
pub fn newest_loader() -> PathBuf {
    loader_in("pyopencl/pyopencl/.libs")
}

/// Debian's ocl-icd, CUDA's loader, ocl-icd 2.2 and ocl-icd 2.3.5.
pub fn everyday_loaders() -> Vec<PathBuf> {
    vec![system_loader(), cuda_loader(), loader_in("old-pyopencl/pyopencl.libs"), newest_loader()]
}

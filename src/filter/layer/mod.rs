//! The OpenCL layer, which shows a program only the matches of `OPENCL_TARGET_VISIBLE`.

mod exports;
mod hooks;
mod instance;

//! Runs a kernel with opencl3, on the device that `OPENCL_TARGET` chooses among those that can
//! compile one: `cargo run --example opencl3_kernel`.

use std::error::Error;
use std::process::ExitCode;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_WRITE_ONLY};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

const SOURCE: &str = "kernel void square(global int *out) {
    out[get_global_id(0)] = get_global_id(0) * get_global_id(0);
}";

fn run() -> Result<(), Box<dyn Error>> {
    let selection = opencl_target::select("has=compiler; $OPENCL_TARGET")?;
    for problem in selection.passed_over() {
        eprintln!("warning: {problem}");
    }
    let device = selection.device();

    let context = Context::from_device(&opencl3::device::Device::new(device.raw()))?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let program = Program::create_and_build_from_source(&context, SOURCE, "")?;
    let kernel = Kernel::create(&program, "square")?;
    let mut squares = [0; 6];
    #[allow(unsafe_code)]
    // SAFETY: the kernel takes one buffer, and writes one element of it for each work item.
    unsafe {
        let length = squares.len();
        let buffer =
            Buffer::<i32>::create(&context, CL_MEM_WRITE_ONLY, length, std::ptr::null_mut())?;
        ExecuteKernel::new(&kernel)
            .set_arg(&buffer)
            .set_global_work_size(length)
            .enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut squares, &[])?;
    }
    println!("{squares:?} on {device}");
    Ok(())
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

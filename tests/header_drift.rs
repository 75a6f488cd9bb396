//! Checks that the committed header is what cbindgen makes of `src/capi` today.

use std::fs;

#[test]
fn the_committed_header_is_the_generated_one() {
    let (committed, generated) =
        ("include/opencl_target.h", include_str!(env!("GENERATED_HEADER")));
    if std::env::var_os("UPDATE_HEADER").is_some() {
        fs::write(committed, generated).unwrap();
    }
    assert!(fs::read_to_string(committed).unwrap() == generated, "run `make header`");
}

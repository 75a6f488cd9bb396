//! The compiler keeps the products apart, but it allows a circle of imports inside one crate. This
//! test forbids one here: a module may name only those that `lib.rs` lists before it.

use std::fs;
use std::path::Path;

/// All the Rust code of a module, whether that is a file or a folder.
fn code_in(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| code_in(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path.with_extension("rs")).unwrap(),
    }
}

#[test]
fn each_module_imports_only_from_those_before_it() {
    let root = fs::read_to_string("src/lib.rs").unwrap();
    let names = root.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'));
    let modules: Vec<_> = names.collect();
    assert!(modules.len() > 8);
    for (place, module) in modules.iter().enumerate() {
        let code = code_in(&Path::new("src").join(module));
        for later in &modules[place + 1..] {
            assert!(!code.contains(&format!("crate::{later}::")), "{module} imports {later}");
        }
    }
}

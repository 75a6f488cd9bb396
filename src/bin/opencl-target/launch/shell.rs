//! How each shell sets and unsets a variable.

use std::ffi::OsStr;

use clap::ValueEnum;

use crate::failure::Failure;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Shell {
    #[default]
    #[value(aliases = ["sh", "bash", "zsh", "ksh", "dash"])]
    Posix,
    Fish,
    #[value(alias = "tcsh")]
    Csh,
}

/// A command that fails, with which the output of a failed `env` ends.
pub fn failing_command(_: Shell) -> &'static [u8] {
    b"false;\n"
}

/// One command. It ends with a semicolon, so that it survives having its lines joined.
pub fn assignment(shell: Shell, name: &str, value: Option<&OsStr>) -> Result<Vec<u8>, Failure> {
    let (start, quoted) = match (shell, value.map(OsStr::as_encoded_bytes)) {
        (Shell::Posix, None) => (format!("unset {name}"), Vec::new()),
        (Shell::Posix, Some(value)) => {
            let quoted = shlex::bytes::try_quote(value).expect("a variable holds no NUL");
            (format!("export {name}="), quoted.into())
        }
        // Erasing a variable that is not set is an error in fish.
        (Shell::Fish, None) => (format!("set -e -g {name}; or true"), Vec::new()),
        (Shell::Fish, Some(value)) => {
            let is_special = |byte: u8| b"'\\".contains(&byte) || byte.is_ascii_control();
            (
                format!("set -gx {name} "),
                in_quotes(value, is_special, |byte| format!("\\x{byte:02x}")),
            )
        }
        (Shell::Csh, None) => (format!("unsetenv {name}"), Vec::new()),
        (Shell::Csh, Some(value)) if value.contains(&b'\n') => {
            return Err(Failure::Usage(format!(
                "{name} holds a newline, which csh's eval would lose"
            )));
        }
        (Shell::Csh, Some(value)) => {
            let is_special = |byte: u8| b"'\\!".contains(&byte);
            let escape = |byte| format!("\\{}", char::from(byte));
            (format!("setenv {name} "), in_quotes(value, is_special, escape))
        }
    };
    Ok([start.as_bytes(), &quoted, b";\n"].concat())
}

/// Puts `value` in single quotes, and steps outside them to escape each special byte.
fn in_quotes(value: &[u8], is_special: fn(u8) -> bool, escape: fn(u8) -> String) -> Vec<u8> {
    let spelled = value.iter().flat_map(|&byte| {
        if is_special(byte) { format!("'{}'", escape(byte)).into_bytes() } else { vec![byte] }
    });
    [b'\''].into_iter().chain(spelled).chain([b'\'']).collect()
}

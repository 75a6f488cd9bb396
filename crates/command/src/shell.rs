//! How each shell sets and unsets a variable. `env`'s output is evaluated, so every value has to
//! stay text whatever it holds. A value that a shell cannot carry safely is refused.

use std::ffi::OsStr;

use clap::ValueEnum;
use opencl_target_core::printable::brief;

use crate::failure::Failure;
use crate::system::parent_name;
use crate::variables::variable;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Shell {
    #[value(aliases = ["sh", "bash", "zsh", "ksh", "dash"])]
    Posix,
    Fish,
    #[value(alias = "tcsh")]
    Csh,
    #[value(alias = "pwsh")]
    Powershell,
    Cmd,
}

impl Shell {
    /// The shell that our user types in, for the help and for hints.
    pub fn in_use() -> Self {
        match parent_name().and_then(|name| Self::from_str(&name, true).ok()) {
            Some(Self::Powershell) => Self::Powershell,
            _ if is_under_git_bash() => Self::Posix,
            parent => parent.unwrap_or(Self::NATIVE),
        }
    }

    /// What `env` prints for without `--shell`. Scripts depend on this, so it follows the shell in
    /// use only for Git Bash, where PowerShell's syntax would leave the shell unsteered.
    pub fn for_env() -> Self {
        if is_under_git_bash() { Self::in_use() } else { Self::NATIVE }
    }

    const NATIVE: Self = if cfg!(windows) { Self::Powershell } else { Self::Posix };

    /// The line that runs `env` with these arguments, and makes this shell act on its output.
    pub fn line_for_env(self, arguments: &str) -> String {
        let name = self.to_possible_value().expect("no shell is hidden from clap");
        let option = if self == Self::for_env() {
            String::new()
        } else {
            format!("--shell {} ", name.get_name())
        };
        let env = format!("opencl-target env {option}{arguments}");
        match self {
            Self::Posix => format!("eval \"$({env})\""),
            Self::Fish => format!("{env} | source"),
            Self::Csh => format!("eval \"`{env}`\""),
            Self::Powershell => format!("{env} | Invoke-Expression"),
            Self::Cmd => format!(r#"{env} > "%TEMP%\steer.cmd" & call "%TEMP%\steer.cmd""#),
        }
    }
}

/// MSYS2 sets this variable too. A PowerShell that either of them started inherits it.
fn is_under_git_bash() -> bool {
    cfg!(windows) && variable("MSYSTEM").is_some()
}

/// A command that adds `=` and the shell's own value of `name` to the variable `saved`, if the
/// shell has such a value.
pub fn appending_own_value(shell: Shell, saved: &str, name: &str) -> String {
    match shell {
        Shell::Posix => format!("export {saved}=\"${saved}${{{name}+=${name}}}\";\n"),
        Shell::Fish => format!("if set -q {name}; set -gx {saved} \"${saved}=${name}\"; end;\n"),
        Shell::Csh => format!("setenv {saved} \"${saved}`printenv {name} | sed 's/^/=/'`\";\n"),
        Shell::Powershell => format!("if ($env:{name}) {{ $env:{saved} += '=' + $env:{name} }};\n"),
        Shell::Cmd => format!("if defined {name} set \"{saved}=%{saved}%=%{name}%\"\r\n"),
    }
}

/// A command that fails, with which the output of a failed `env` ends.
pub fn failing_command(shell: Shell) -> &'static [u8] {
    match shell {
        Shell::Posix | Shell::Fish | Shell::Csh => b"false;\n",
        Shell::Powershell => b"throw 'opencl-target env failed';\n",
        Shell::Cmd => b"cmd /d /c exit 1\r\n",
    }
}

/// One command. Except in cmd it ends with a semicolon, so that its lines may be joined.
pub fn assignment(shell: Shell, name: &str, value: Option<&OsStr>) -> Result<Vec<u8>, Failure> {
    let (start, quoted) = match (shell, value.map(OsStr::as_encoded_bytes)) {
        (Shell::Posix, None) => (format!("unset {name}"), Vec::new()),
        (Shell::Posix, Some(value)) => {
            let quoted = shlex::bytes::try_quote(value).expect("a variable holds no NUL");
            (format!("export {name}="), quoted.into())
        }
        // A universal variable belongs to all of the user's shells, so it must not be erased, and an
        // empty value has to cover it. Erasing a variable that is not set is an error.
        (Shell::Fish, None) => (
            format!("if set -qU {name}; set -gx {name}; else; set -e -g {name}; or true; end"),
            Vec::new(),
        ),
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
        (Shell::Powershell, None) => (format!("$env:{name} = $null"), Vec::new()),
        (Shell::Powershell, Some(value)) => {
            let text = str::from_utf8(value).map_err(|_| {
                Failure::Usage(format!("{name} is not Unicode text, which PowerShell needs"))
            })?;
            (format!("$env:{name} = "), powershell_string(text).into_bytes())
        }
        (Shell::Cmd, value) => return cmd_assignment(name, value.unwrap_or_default()),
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

/// PowerShell reads a program's output in the console's code page, and takes curly quotes for
/// quotes. So everything but plain ASCII is given by its number.
fn powershell_string(text: &str) -> String {
    let spelled = text.encode_utf16().map(|unit| match u8::try_from(unit) {
        Ok(b'\'') => "''".into(),
        Ok(byte @ b' '..=b'~') => char::from(byte).into(),
        _ => format!("'+[char]{unit:#x}+'"),
    });
    format!("'{}'", String::from_iter(spelled))
}

/// cmd has no escape that means the same in a `for /f` loop and in a batch file, with and without
/// delayed expansion, and in every code page. So a value that would need one is refused.
fn cmd_assignment(name: &str, value: &[u8]) -> Result<Vec<u8>, Failure> {
    if value.iter().any(|byte| !matches!(byte, b' '..=b'~') || b"\"%!".contains(byte)) {
        return Err(Failure::Usage(format!(
            "{name} would hold \"{}\", but cmd takes only ASCII without \", % or ! as text; use \
             PowerShell, or `opencl-target run`",
            brief(value)
        )));
    }
    Ok([b"set \"", name.as_bytes(), b"=", value, b"\"\r\n"].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn setting(shell: Shell, value: Option<&str>) -> Result<String, String> {
        let command = assignment(shell, "X", value.map(OsStr::new));
        command.map(|bytes| String::from_utf8(bytes).unwrap()).map_err(|error| error.to_string())
    }

    #[test]
    fn each_shell_unsets() {
        for (shell, command) in [
            (Shell::Posix, "unset X;\n"),
            (Shell::Fish, "if set -qU X; set -gx X; else; set -e -g X; or true; end;\n"),
            (Shell::Csh, "unsetenv X;\n"),
            (Shell::Powershell, "$env:X = $null;\n"),
            (Shell::Cmd, "set \"X=\"\r\n"),
        ] {
            assert_eq!(setting(shell, None).unwrap(), command);
        }
    }

    #[test]
    fn each_shell_keeps_its_special_characters_as_text() {
        for (shell, value, command) in [
            (Shell::Posix, "$(a) `b`; *", "export X='$(a) `b`; *';"),
            (Shell::Fish, "(a) $b'\\\n", r"set -gx X '(a) $b'\x27''\x5c''\x0a'';"),
            (Shell::Csh, "`a` $b'!", r"setenv X '`a` $b'\'''\!'';"),
            (Shell::Powershell, "$(a) `b\"; it's", r#"$env:X = '$(a) `b"; it''s';"#),
            (Shell::Cmd, r"a & b | (c) > ^d;\", r#"set "X=a & b | (c) > ^d;\""#),
        ] {
            assert_eq!(setting(shell, Some(value)).unwrap().trim_end(), command);
        }
    }

    #[test]
    fn powershell_gets_one_line_of_ascii() {
        assert_eq!(
            setting(Shell::Powershell, Some("\u{2019}a\n\u{1f600}")).unwrap(),
            "$env:X = ''+[char]0x2019+'a'+[char]0xa+''+[char]0xd83d+''+[char]0xde00+'';\n"
        );
    }

    #[test]
    fn a_value_that_a_shell_would_change_is_refused() {
        assert!(setting(Shell::Csh, Some("a\nb")).unwrap_err().contains("holds a newline"));
        for value in ["a\" & b", "%PATH%", "!PATH!", "a\r\nb", "\u{e9}"] {
            assert!(setting(Shell::Cmd, Some(value)).unwrap_err().contains("use PowerShell"));
        }
    }

    #[cfg(unix)]
    #[test]
    fn powershell_refuses_bytes_that_are_no_text() {
        let value = opencl_target_core::os::os_string(b"\xff");
        let error = assignment(Shell::Powershell, "X", Some(&value)).unwrap_err();
        assert!(error.to_string().contains("not Unicode"));
    }
}
